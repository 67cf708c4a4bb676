// The probe by which a command sees that the API server reaches the guard: a dry-run create, answered with a warning.
import { GUARD_NAME } from './names.js';

export const PROBE_QUESTIONS = ['enforce', 'advise', 'repair', 'inventory'] as const;
/** A probe's name says what it asks. All go to the advise entry, except the two named after another. */
export type ProbeQuestion = (typeof PROBE_QUESTIONS)[number];

export const probeName = (question: ProbeQuestion): string => `${GUARD_NAME}-probe-${question}`;

/** Each field as it is written, around its value. Every release reads and writes these, so they cannot be reworded. */
const FIELDS = {
  mode: [' (mode: ', ').'],
  entry: [' Entry: ', '.'],
  outOfDate: [' Out of date: ', '.'],
} as const;
const NAMES = Object.keys(FIELDS) as (keyof typeof FIELDS)[];

/** The value of `outOfDate` when the guard can read everything. Otherwise that is a list of resources. */
export const ALL_CURRENT = 'nothing';

export type ProbeFields = Partial<Record<keyof typeof FIELDS, string>>;

export function encodeProbeFields(fields: ProbeFields): string {
  return NAMES.map((name) => (fields[name] === undefined ? '' : FIELDS[name].join(fields[name]))).join('');
}

export function decodeProbeFields(warning: string): ProbeFields {
  const valueOf = ([start, end]: readonly [string, string]) => warning.split(start)[1]?.split(end)[0];
  return Object.fromEntries(NAMES.map((name) => [name, valueOf(FIELDS[name])]));
}
