// Flux's substitution of ${VARIABLES} after a build.
import { asText, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { mapTexts } from '../files/embedded.js';
import { valuesIn } from '../files/yaml.js';
import { isTrue, namespaceOf, type Surroundings, type Variables } from './source.js';

export const dataOf = (object: unknown): Json => ({
  ...recordAt(object, 'data'),
  ...recordAt(object, 'stringData'),
});

/** Among the secrets, the names of the holders that are not in the repository, and may have any variable. */
export const ANY_OTHER = '*';

/** Undefined if the Kustomization has none, since then nothing is substituted. */
export function variablesOf(object: Json, { lookUp }: Surroundings): Variables | undefined {
  const postBuild = recordAt(object, 'spec', 'postBuild');
  const [references, inline] = [listAt(postBuild, 'substituteFrom'), recordAt(postBuild, 'substitute')];
  if (references.length + Object.keys(inline).length === 0) return undefined;
  const variables: Variables = { values: {}, secrets: {}, complete: true };
  const absent: string[] = [];
  const add = (data: Json, isKnown: boolean): void => {
    for (const [name, value] of Object.entries(data)) {
      variables.values[name] = isKnown ? asText(value).replaceAll('\n', '') : undefined;
      if (!isKnown) variables.secrets[name] = value;
    }
  };
  // A later source beats an earlier one, and inline values beat them all.
  for (const reference of references) {
    const [kind, name] = [textAt(reference, 'kind'), textAt(reference, 'name')];
    const found = lookUp(kind, namespaceOf(object), name);
    const isKnown = kind === 'ConfigMap' && (found !== undefined || isTrue(recordAt(reference).optional));
    add(dataOf(found), isKnown);
    variables.complete &&= isKnown;
    if (!found && !isKnown) absent.push(name);
  }
  add(inline, true);
  if (absent.length > 0) variables.secrets[ANY_OTHER] = absent;
  return variables;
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
