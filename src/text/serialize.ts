// JSON and YAML that parse back to the same value, and that cannot steer a terminal or reorder a line.
import {
  Document,
  Scalar,
  visit,
  type DocumentOptions,
  type SchemaOptions,
  type ToStringOptions,
} from 'yaml';

// DEL and the C1 controls, the bidirectional controls, and the line and paragraph separators.
const CONTROLS = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** For serialized text in which these characters can stand only between double quotes. */
export function escapeControls(serialized: string): string {
  return serialized.replace(CONTROLS, escaped);
}

export function safeJson(value: unknown, indent?: number): string {
  return escapeControls(JSON.stringify(value, undefined, indent));
}

export function safeYaml(
  value: unknown,
  options?: DocumentOptions & SchemaOptions & ToStringOptions,
): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1', ...options });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && node.value.search(CONTROLS) >= 0) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return escapeControls(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, ...options }));
}

/** On one line, whatever it holds. */
export function yamlScalar(text: string): string {
  return /^[\w.:-]+$/.test(text) ? safeYaml(text).trimEnd() : safeJson(text);
}
