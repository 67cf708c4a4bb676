// From a file's text to the objects in it, each able to say which line it is on.
import { YAMLException } from 'js-yaml';
import { hasKnownCause, yamlProblem } from '../../config/yaml-problem.js';
import { messageOf } from '../../model/errors.js';
import { at, isRecord, textAt, type Json } from '../../model/json.js';
import { splitDocuments } from './traits.js';
import { newAllowance, parseYaml, type YamlDocument } from './yaml.js';

export const UNRENDERED =
  'an unrendered template that may hold a bucket. Render it first, as in: helm template CHART | bucket-guard check -';

export const hasAction = (text: string): boolean => /\{\{|\{%/.test(text);

export interface Parsed {
  object: Json;
  /** The line of the key at the path, or of the nearest thing above it that is written there. */
  lineOf: (...path: string[]) => number;
  repeats: YamlDocument['repeats'];
}

export interface ParsedText {
  documents: Parsed[];
  /** Each document as it is written, where a list is not yet its items. */
  values?: unknown[];
  /** Of the first document that cannot be read. The others are read all the same. */
  fault?: { line: number; problem: string };
}

/** kubectl takes JSON objects one after another, as jq and cat leave them. */
function splitJson(text: string): string[] {
  if (!/^\s*\{\s*"/.test(text)) return [text];
  const cuts = [0];
  let inString = false;
  for (const { 0: token, index } of text.matchAll(/\\.|"|\}\s*\{/g)) {
    if (token === '"') inString = !inString;
    else if (token.startsWith('}') && !inString) cuts.push(index + token.length - 1);
  }
  return cuts.map((cut, index) => text.slice(cut, cuts[index + 1]));
}

export function parseText(text: string): ParsedText {
  const parsed: ParsedText = { documents: [], values: [] };
  const allowance = newAllowance();
  let firstLine = 1;
  for (const piece of splitDocuments(text.replace(/^%YAML .*/gm, '')).flatMap(splitJson)) {
    try {
      for (const document of parseYaml(piece, firstLine, allowance)) {
        if (document.value !== null) parsed.values?.push(document.value);
        const line = hasAction(piece) ? document.oddKey : undefined;
        if (line !== undefined) parsed.fault ??= { line, problem: UNRENDERED };
        for (const object of line === undefined ? unpack(document.value, document, [0, Infinity]) : [])
          parsed.documents.push(object);
      }
    } catch (error) {
      parsed.fault ??= faultOf(error, piece, firstLine);
    }
    firstLine += piece.split('\n').length - 1;
  }
  return parsed;
}

function faultOf(error: unknown, piece: string, firstLine: number): ParsedText['fault'] {
  if (!(error instanceof YAMLException)) return { line: firstLine, problem: messageOf(error) };
  // The parser may notice a fault a line late, or only at the end.
  const lines = piece.trimEnd().split('\n', error.mark.line + 1);
  // Braces further up, as in an alert's text, do not make a typo a template.
  const isAction = (line: string, index: number): boolean =>
    /(^|: |- )[ \t]{0,80}\{[{%]/.test(line) || (index === lines.length - 1 && hasAction(line));
  const action = lines.findIndex(isAction);
  if (action >= 0) return { line: firstLine + action, problem: UNRENDERED };
  const index = lines.length - (hasKnownCause(lines.at(-2) ?? '') ? 2 : 1);
  return { line: firstLine + index, problem: yamlProblem(lines[index] ?? '', 0, error.reason) };
}

/** A List, a typed list and a bare array all stand for their items. `span` is the lines that the value may cover. */
function* unpack(value: unknown, document: YamlDocument, span: number[], inherited?: Json): Iterable<Parsed> {
  const { lines } = document;
  const [from = 0, to = Infinity] = span;
  if (Array.isArray(value)) {
    const startOf = (item: unknown, otherwise: number): number => Number(lines.get(item)?.[0] ?? otherwise);
    for (const [index, item] of value.entries())
      yield* unpack(item, document, [startOf(item, from), startOf(value[index + 1], to)], inherited);
    return;
  }
  if (!isRecord(value) || !lines.has(value)) return;
  const lineOf = (...path: string[]): number => {
    let [node, line]: [unknown, unknown] = [value, lines.get(value)?.[0]];
    for (const step of path) {
      const keys = lines.get(node) ?? [];
      if (!keys.includes(step)) break;
      [node, line] = [at(node, step), keys[keys.indexOf(step) + 1]];
    }
    return Number(line);
  };
  const repeats = document.repeats.filter(({ line }) => line === from || (line > from && line < to));
  const { apiVersion } = value;
  const itemKind = /^(\w*)List$/.exec(textAt(value, 'kind'))?.[1];
  if (itemKind === undefined || !Array.isArray(value.items))
    yield { object: inherited ? { ...inherited, ...value } : value, lineOf, repeats };
  else yield* unpack(value.items, document, span, itemKind ? { apiVersion, kind: itemKind } : {});
}
