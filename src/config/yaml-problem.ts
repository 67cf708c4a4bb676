// The parser describes a fault in its own terms. These are the causes that it cannot see or does not name.
const CAUSES: [RegExp, string][] = [
  [/^\s*```/, 'a Markdown code fence. Remove it'],
  [
    /[\u00a0\u2000-\u200b\u202f\u3000]/,
    'an invisible character, such as a no-break space. Retype the spaces on this line',
  ],
  [/^\s*(\/\/|\/\*)/, 'a // or /* comment, which neither YAML nor JSON has. Remove it'],
  [/^(<{7}|={7}|>{7})/, 'a merge conflict marker. Resolve the conflict'],
];

export const hasKnownCause = (line: string): boolean => CAUSES.some(([sign]) => sign.test(line));

export function yamlProblem(text: string, offset: number, message: string): string {
  const end = text.indexOf('\n', offset);
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, end < 0 ? undefined : end);
  const [, cause = `${message.slice(0, 200)}. Correct it`] = CAUSES.find(([sign]) => sign.test(line)) ?? [];
  return `not valid YAML: ${cause}`;
}
