// Seeded damage, for the fuzz tests.
import fc from 'fast-check';

const ODD = [
  null,
  '',
  0,
  -1,
  true,
  [],
  {},
  [null],
  [[]],
  'Retain',
  'Delete',
  'x'.repeat(5000),
  '\0\n\ud800',
  { __proto__: null },
  JSON.parse('{"__proto__":{"a":1},"toString":1}'),
];

function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path];
  return [path, ...Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))];
}

/** Functions that replace or remove a few values anywhere in a JSON document, outside the paths that they must spare. */
export const jsonDamage = fc
  .array(
    fc.tuple(
      fc.nat(),
      fc.oneof(fc.constant(undefined), fc.constantFrom(...ODD), fc.jsonValue({ maxDepth: 2 })),
    ),
    { minLength: 1, maxLength: 4 },
  )
  .map((edits) => (original, spare = () => false) => {
    const copy = JSON.parse(JSON.stringify(original));
    for (const [pick, value] of edits) {
      const paths = pathsIn(copy).filter((path) => path.length > 0 && !spare(path.join('.')));
      const path = paths[pick % paths.length] ?? ['empty'];
      const parent = path.slice(0, -1).reduce((node, key) => node[key], copy);
      Object.defineProperty(parent, path.at(-1), {
        value: structuredClone(value),
        enumerable: true,
        writable: true,
        configurable: true,
      });
    }
    return copy;
  });

const TOKENS = [
  '\n',
  '\n---\n',
  '...',
  ': ',
  '- ',
  '? ',
  '  ',
  '\t',
  '"',
  "'",
  '[',
  ']',
  '{',
  '}',
  ',',
  '#',
  '&a ',
  '*a',
  '<<: ',
  '!!binary ',
  '!!set ',
  '!x ',
  '|',
  '>',
  '%YAML 1.1\n',
  '{{',
  '}}',
  '${A}',
  '\r',
  '\0',
  '\uFEFF',
  '\u2028',
  'null',
  'kind: List\nitems:',
  '__proto__',
];

/** Functions that cut, repeat and insert in a text. */
export const textDamage = fc
  .array(
    fc.tuple(
      fc.nat(),
      fc.integer({ min: -40, max: 12 }),
      fc.oneof(fc.constantFrom(...TOKENS), fc.string({ unit: 'binary', maxLength: 3 })),
    ),
    { minLength: 1, maxLength: 6 },
  )
  .map(
    (edits) => (original) =>
      edits.reduce((text, [pick, span, insert]) => {
        const at = pick % (text.length + 1);
        return text.slice(0, at) + insert + text.slice(Math.max(0, at + (span % 2 ? span : 0)));
      }, original),
  );
