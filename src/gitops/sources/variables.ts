// Flux's substitution of ${VARIABLES} after a build.
import { asText, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { mapTexts } from '../files/embedded.js';
import { valuesIn } from '../files/yaml.js';
import { isTrue, namespaceOf, type Surroundings, type Variables } from './source.js';

export const dataOf = (object: unknown): Json => ({
  ...recordAt(object, 'data'),
  ...recordAt(object, 'stringData'),
});

/** Undefined if the Kustomization has none, since then nothing is substituted. */
export function variablesOf(object: Json, { lookUp }: Surroundings): Variables | undefined {
  const postBuild = recordAt(object, 'spec', 'postBuild');
  const sources = listAt(postBuild, 'substituteFrom').map((reference) => {
    const kind = textAt(reference, 'kind');
    const found = lookUp(kind, namespaceOf(object), textAt(reference, 'name'));
    const isKnown = kind === 'ConfigMap' && (found !== undefined || isTrue(recordAt(reference).optional));
    return { isKnown, entries: Object.entries(dataOf(found)) };
  });
  const from = (known: boolean) =>
    sources.flatMap(({ isKnown, entries }) => (isKnown === known ? entries : []));
  // A later source beats an earlier one, and inline values beat them all.
  const entries = [...from(true), ...Object.entries(recordAt(postBuild, 'substitute'))];
  if (entries.length === 0 && sources.length === 0) return undefined;
  return {
    values: Object.fromEntries(entries.map(([name, value]) => [name, asText(value).replaceAll('\n', '')])),
    secrets: Object.fromEntries(from(false)),
    complete: sources.every(({ isKnown }) => isKnown),
  };
}

export const variablesIn = (text: string): string[] => [...new Set(text.match(/(?<=\$\{#?)\w+/g))];

const REFERENCE = /\$\$|\$\{(\w+)(?:(:?[-=])([^{}]*)|([^{}]+))?\}/g;

function substituted(text: string, { values, complete }: Variables): string {
  return text.replace(
    REFERENCE,
    (whole: string, name?: string, operator?: string, fallback?: string, other?: string) => {
      if (name === undefined) return '$';
      const value = Object.hasOwn(values, name) ? values[name] : undefined;
      if (value === undefined) return complete && fallback !== undefined ? fallback : whole;
      if (other === undefined) return value === '' && operator?.startsWith(':') ? (fallback ?? '') : value;
      // With any other function it stays a variable, but one that differs when its value does.
      return (
        { '^^': value.toUpperCase(), ',,': value.toLowerCase() }[other] ?? `\${${name}${other}=${value}}`
      );
    },
  );
}

export function withVariables(object: Json, variables: Variables | undefined): Json {
  const isExempt = ['labels', 'annotations'].some(
    (map) => textAt(object, 'metadata', map, 'kustomize.toolkit.fluxcd.io/substitute') === 'disabled',
  );
  if (!variables || isExempt) return object;
  const fill = (text: string): unknown => {
    const result = text.includes('$') ? substituted(text, variables) : text;
    // Flux substitutes in YAML text, so a chart's value can become a switch or a number.
    return result !== text && /^(true|false|\d+)$/.test(result) ? valuesIn(result)?.[0] : result;
  };
  return mapTexts(object, fill) as Json;
}
