// Finding a policy that does not do what its author thinks. The API server drops a misspelt or
// misplaced key with at most a warning, and the bucket then has its API's default.
import { isDeepStrictEqual } from 'node:util';
import { at, isRecord, type Json } from '../../../model/json.js';
import type { PolicyField } from '../../../model/resource-type.js';
import { API_TYPES, traitsOf } from '../../../providers/manifests.js';

/** The keys by which any API's objects say Delete or Retain. */
const POLICY_KEYS = [...new Set(API_TYPES.flatMap((type) => traitsOf(type).policy?.path.at(-1) ?? []))];

// Below these the keys are anyone's to choose.
const FREE_FORM = ['labels', 'annotations', 'parameters'];
const NOT_WRITTEN_BY_HAND = ['status', 'managedFields'];
const DEPTH = 4;

export interface PolicyFault {
  path: string[];
  problem: string;
  /** The API server refuses the whole object. */
  rejected: boolean;
}

/** A `${VAR}` that Flux or envsubst fills in later. */
export const isVariable = (value: unknown): boolean => typeof value === 'string' && /\$[{(A-Z]/.test(value);

function withinEdits(a: string, b: string, edits: number): boolean {
  if (Math.abs(a.length - b.length) > edits) return false;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const [x, y] = [a.slice(same), b.slice(same)];
  if (x === y) return true;
  if (edits === 0) return false;
  return (
    withinEdits(x.slice(1), y.slice(1), edits - 1) ||
    withinEdits(x.slice(1), y, edits - 1) ||
    withinEdits(x, y.slice(1), edits - 1)
  );
}

function looksLikeKey(key: string): boolean {
  const letters = key
    .slice(0, 40)
    .toLowerCase()
    .replace(/[^a-z]/g, '');
  return (
    /^(spec)?(delet(e|ion)|reclaim|retention|retain)policy(retain|delete)?$/.test(letters) ||
    POLICY_KEYS.some((known) => withinEdits(letters, known.toLowerCase(), 2))
  );
}

function findStray(
  value: unknown,
  path: string[],
  isRight: (path: string[]) => boolean,
  skipped: string[],
): string[] | undefined {
  if (!isRecord(value) || path.length >= DEPTH) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const here = [...path, key];
    const stray =
      looksLikeKey(key) && !isRight(here)
        ? here
        : !skipped.includes(key) && findStray(child, here, isRight, skipped);
    if (stray) return stray;
  }
  return undefined;
}

function wrongValue(value: unknown, { path, isLenient, fallback }: PolicyField): PolicyFault {
  const isText = typeof value === 'string';
  const shown = isText ? `"${value.slice(0, 40)}"` : 'not a string';
  const rejected = !isText || !isLenient;
  const effect = rejected ? '' : `, which acts as ${fallback}`;
  return {
    path: [...path],
    problem: `has a ${path.at(-1) ?? ''} that is ${shown}${effect}. Write Delete or Retain.`,
    rejected,
  };
}

/** `policy` is undefined for a claim, whose policy comes from its class. */
export function policyFault(object: Json, policy: PolicyField | undefined): PolicyFault | undefined {
  const field = policy?.path;
  const value = field ? (at(object, ...field) ?? undefined) : undefined;
  if (policy && value !== undefined && value !== 'Delete' && value !== 'Retain' && !isVariable(value))
    return wrongValue(value, policy);
  const isRight = (path: string[]): boolean => isDeepStrictEqual(path, field);
  const path = findStray(object, [], isRight, [
    ...NOT_WRITTEN_BY_HAND,
    ...(field && value === undefined ? [] : FREE_FORM),
  ]);
  if (!path) return undefined;
  return {
    path,
    problem: `has "${path.join('.').slice(0, 100)}", which has no effect. ${remedyFor(field)}`,
    rejected: false,
  };
}

function remedyFor(field: readonly string[] | undefined): string {
  if (!field) return "A claim's policy is set on its class or its bucket.";
  const parent = field.slice(0, -1).join('.');
  return `Write it as ${field.at(-1) ?? ''}, ${parent === '' ? 'at the top level' : `directly under ${parent}`}.`;
}
