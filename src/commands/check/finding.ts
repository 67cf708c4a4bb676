// What `check` reports. This shape is its JSON output.
import type { Manifest } from './input/manifest.js';
import type { Reason } from '../../policy/finding.js';
import { showName } from '../../text/printable.js';
import { refKey } from '../../model/objects.js';

export interface CheckFinding {
  severity: 'error' | 'warning';
  reason: Reason | 'BucketPruned' | 'ForcedRecreate' | 'InvalidPolicy' | 'BucketIdAdded';
  kind: string;
  namespace: string;
  name: string;
  file: string;
  line: number;
  message: string;
  /** Both sides have the object, but the pipeline may delete it before it applies it again. */
  race?: true;
  /** The base has an approval for this prune. */
  intended?: true;
  clusters?: string[];
}

// Each is what the right change looks like: a switch to Retain, the commit after a rescue, or an approval.
const EXPECTED: CheckFinding['reason'][] = ['BucketRetained', 'BucketIdAdded', 'Approved'];

export function failsStrict({ severity, reason, intended }: CheckFinding): boolean {
  return severity === 'error' || !(intended ?? EXPECTED.includes(reason));
}

type FindingText = Pick<CheckFinding, 'severity' | 'reason' | 'message'>;
type FindingPlace = Pick<CheckFinding, 'kind' | 'namespace' | 'name' | 'file'>;

export function findingAt(place: FindingPlace, line: number, said: FindingText): CheckFinding {
  const [{ kind, namespace, name, file }, { severity, reason, message }] = [place, said];
  return { severity, reason, kind, namespace, name, file, line, message };
}

/** `said` goes on from the object's name. `field` is a key of the manifest's lines. */
const own =
  (severity: CheckFinding['severity']) =>
  (manifest: Manifest, reason: CheckFinding['reason'], said: string, field = 'object'): CheckFinding => {
    const message = `[${reason}] ${manifest.kind} ${showName(refKey(manifest))} ${said}`;
    return findingAt(manifest, manifest.lines[field] ?? manifest.lines.object, { severity, reason, message });
  };

export const [errorOn, warningOn] = [own('error'), own('warning')];

export function variableNotChecked(manifest: Manifest, name: string, field = name): CheckFinding {
  const message = `has a variable in ${name}, so this change of it was not checked. Substitute it first, as with: flux envsubst`;
  return warningOn(manifest, 'NotChecked', message, field);
}

/** `problem` goes on from the file's name. */
export function fileNotChecked(kind: string, file: string, problem: string): CheckFinding {
  const place = { kind, namespace: '', name: file, file };
  const message = `[NotChecked] ${showName(file)} ${problem}`;
  return findingAt(place, 1, { severity: 'warning', reason: 'NotChecked', message });
}

export function inFileOrder(a: CheckFinding, b: CheckFinding): number {
  if (a.file === b.file) return a.line - b.line;
  return a.file < b.file ? -1 : 1;
}
