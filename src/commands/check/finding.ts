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

export function findingAt(
  { kind, namespace, name, file }: Manifest,
  line: number,
  said: FindingText,
): CheckFinding {
  return {
    severity: said.severity,
    reason: said.reason,
    kind,
    namespace,
    name,
    file,
    line,
    message: said.message,
  };
}

/** `message` goes on from the object's name. */
export function ownFinding(manifest: Manifest, line: number, said: FindingText): CheckFinding {
  const message = `[${said.reason}] ${manifest.kind} ${showName(refKey(manifest))} ${said.message}`;
  return findingAt(manifest, line, { ...said, message });
}

export function variableNotChecked(manifest: Manifest, line: number, field: string): CheckFinding {
  const message = `has a variable in ${field}, so this change of it was not checked. Substitute it first, as with: flux envsubst`;
  return ownFinding(manifest, line, { severity: 'warning', reason: 'NotChecked', message });
}

/** `problem` goes on from the file's name. */
export function fileNotChecked(kind: string, file: string, problem: string): CheckFinding {
  const message = `[NotChecked] ${showName(file)} ${problem}`;
  return {
    severity: 'warning',
    reason: 'NotChecked',
    kind,
    namespace: '',
    name: file,
    file,
    line: 1,
    message,
  };
}

export function inFileOrder(a: CheckFinding, b: CheckFinding): number {
  if (a.file === b.file) return a.line - b.line;
  return a.file < b.file ? -1 : 1;
}
