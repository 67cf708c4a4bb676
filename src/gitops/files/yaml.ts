// YAML as Kubernetes reads it, with the lines that things stand on and a limit on aliases.
import yaml, { type State } from 'js-yaml';
import { isRecord } from '../../model/json.js';

const EXPANSION_LIMIT = 1_000_000;
export const TOO_MANY_ALIASES = `aliases expand past the limit of ${EXPANSION_LIMIT} values in a file`;

// Each takes about a kilobyte of memory, however short it is.
const MOST_MAPS = 750_000;

const scalar = (
  name: string,
  resolve: (text: string) => boolean,
  construct: (text: string) => unknown,
): yaml.Type => new yaml.Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });

const { types } = yaml as unknown as { types: Record<'merge' | 'null', yaml.Type> };
const TRUE = /^(true|yes|on)$/i;
const schema = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    types.null,
    types.merge,
    scalar('bool', (text) => /^(true|false|yes|no|on|off)$/i.test(text), TRUE.test.bind(TRUE)),
    // A number that would be written another way stays text, so that an ID such as 12e4 is what was typed.
    scalar('float', (text) => /^-?\d/.test(text) && String(Number(text)) === text, Number),
  ],
  explicit: (['scalar', 'sequence', 'mapping'] as const).map(
    (kind) => new yaml.Type('', { kind, multi: true }),
  ),
});

export const toYaml = (value: unknown): string => yaml.dump(value, { lineWidth: -1, skipInvalid: true });

interface OpenNode {
  line: number;
  isFlow: boolean;
  /** How many values it stands for, with aliases expanded. */
  size: number;
  /** Each key of a map, followed by its line. */
  keys: (string | number)[];
}

export interface YamlDocument {
  value: unknown;
  /** For each map: its own line, then each key followed by its line. */
  lines: Map<unknown, (string | number)[]>;
  /** The keys that stand twice in a map, or before a `<<` that sets them too. */
  repeats: { key: string; line: number; isMerged: boolean }[];
  /** The line of a map that is a key, which is how `{{ name }}` parses. */
  oddKey?: number;
}

const COLON = /[ \t]*:/y;

/** Hears of each node as the parser opens and closes it. */
class Listener implements Omit<YamlDocument, 'value'> {
  readonly lines: YamlDocument['lines'] = new Map();
  readonly repeats: YamlDocument['repeats'] = [];
  oddKey: number | undefined;
  private readonly open: OpenNode[] = [];
  private readonly anchored = new Map<unknown, number>();

  constructor(
    private readonly firstLine: number,
    private readonly allowance: ReturnType<typeof newAllowance>,
  ) {}

  readonly hear = (event: string, state: State): void => {
    const line = this.firstLine + state.line;
    if (event === 'open')
      this.open.push({ line, isFlow: state.input[state.position] === '{', size: 0, keys: [] });
    else this.close(this.open.pop() as OpenNode, state, line);
  };

  private close(node: OpenNode, state: State, line: number): void {
    const { kind, result, anchor } = state as {
      kind: string | null;
      result: unknown;
      anchor?: string | null;
    };
    const isAlias = kind === null && result !== null && node.size === 0;
    const size = isAlias ? this.expand(result) : node.size + 1;
    if (anchor) this.anchored.set(result, size);
    if (isRecord(result) && node.size > 0 && !this.lines.has(result) && Object.keys(result).length > 0)
      this.noteMap(result, node);
    const parent = this.open.at(-1);
    if (!parent) return;
    parent.size += size;
    COLON.lastIndex = state.position;
    if (kind === 'scalar' && COLON.test(state.input)) parent.keys.push(String(result), line);
    else if (parent.keys.at(-2) === '<<') this.noteMerge(result, parent.keys);
  }

  private expand(target: unknown): number {
    // An alias inside its own anchor is endless.
    const size =
      typeof target === 'object'
        ? (this.anchored.get(target) ?? Infinity)
        : 1 + JSON.stringify(target).length / 32;
    if ((this.allowance.values -= size) < 0)
      throw new RangeError(`${TOO_MANY_ALIASES}. Write the values out`);
    return size;
  }

  private noteMerge(merged: unknown, keys: OpenNode['keys']): void {
    for (const key of keys.slice(0, -2)) {
      if (typeof key === 'string' && [merged].flat().some((map) => isRecord(map) && Object.hasOwn(map, key)))
        this.repeats.push({ key, line: Number(keys.at(-1)), isMerged: true });
    }
  }

  private noteMap(map: object, { line, isFlow, keys }: OpenNode): void {
    if (--this.allowance.maps < 0)
      throw new RangeError(`it has more than the limit of ${MOST_MAPS} mappings. Split the file`);
    this.lines.set(map, [isFlow ? line : (keys[1] ?? line)].concat(keys));
    if (Object.hasOwn(map, '[object Object]')) this.oddKey ??= line;
    const seen = new Set<unknown>();
    for (const [index, key] of keys.entries()) {
      if (typeof key !== 'string' || key === '<<') continue;
      if (seen.has(key)) this.repeats.push({ key, line: Number(keys[index + 1]), isMerged: false });
      seen.add(key);
    }
  }
}

export const newAllowance = () => ({ values: EXPANSION_LIMIT, maps: MOST_MAPS });

/** Throws if it is broken. The documents of one file share an allowance. */
export function parseYaml(text: string, firstLine = 1, allowance = newAllowance()): YamlDocument[] {
  const listener = new Listener(firstLine, allowance);
  const options = { schema, json: true, listener: listener.hear, maxTotalMergeKeys: EXPANSION_LIMIT };
  const values = yaml.loadAll(text, undefined, options);
  const { lines, repeats, oddKey } = listener;
  return values.map((value) => ({ value, lines, repeats, oddKey }));
}

/** The values of a text's documents, or undefined if it does not parse. */
export function valuesIn(text: string): unknown[] | undefined {
  try {
    return parseYaml(text).flatMap(({ value }) => (value === null ? [] : [value]));
  } catch {
    return undefined;
  }
}

/** JSON that a YAML parser reads back unchanged. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
