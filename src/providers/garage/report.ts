// What the operator last reported about an object. It has no error codes, so this reads its wording.
import { at, listAt, textAt, type Json } from '../../model/json.js';
import { NOTHING_REPORTED, type OperatorReport, type Usage } from '../../model/objects.js';

const NOT_EMPTY = /is not empty|bucket not empty/;
const WAITING = /is waiting for Bucket(?: "([a-z0-9.-]{1,253})")?/;
const CLUSTER_GONE = /GarageCluster\.garage\.rajsingh\.info "[^"]{1,253}" not found/;
const FINALIZATION_REFUSED = /unsupported deletionPolicy|refusing GarageBucket finalization/;
const TOKEN_REFUSED = /API error \(status 40[13]\)/;
const NO_CONNECTION =
  /dial tcp|connection re(?:fused|set)|no such host|i\/o timeout|deadline exceeded|failed to create garage client|[cC]luster \S{1,320} not found/;

/** The errors are searched only when a rule asks: most verdicts need none of this, or one answer. */
class ReportedErrors implements OperatorReport {
  readonly failing = true;

  constructor(
    readonly notEmpty: boolean,
    private readonly errors: string[],
    private readonly permanentError: RegExp,
    readonly fenced = false,
  ) {}

  get lastError(): string {
    return this.errors[0] ?? '';
  }

  get waitingFor(): string | undefined {
    const waiting = WAITING.exec(this.lastError);
    return waiting ? (waiting[1] ?? '') : undefined;
  }

  get permanent(): boolean {
    return this.errors.some((error) => this.permanentError.test(error));
  }

  get unauthorized(): boolean {
    return this.errors.some(
      (error) =>
        TOKEN_REFUSED.test(error) || (error.includes('admin token secret') && error.includes('not found')),
    );
  }

  get cutOff(): boolean {
    // Garage's own refusal shows that it was reached.
    if (this.errors.every((error) => NOT_EMPTY.test(error))) return false;
    return this.permanent || this.unauthorized || this.errors.some((error) => NO_CONNECTION.test(error));
  }
}

function isFailure(condition: unknown): boolean {
  const type = at(condition, 'type');
  const status = at(condition, 'status');
  return (type === 'Ready' && status === 'False') || (type === 'DeletionBlocked' && status === 'True');
}

/** DeletionBlocked=False with this reason means another error, not that the bucket is empty. */
function isOtherError(condition: unknown): boolean {
  return at(condition, 'type') === 'DeletionBlocked' && at(condition, 'reason') === 'ReconcileFailed';
}

function saysNotEmpty(condition: unknown): boolean {
  if (!isFailure(condition)) return false;
  return at(condition, 'reason') === 'BucketNotEmpty' || NOT_EMPTY.test(textAt(condition, 'message'));
}

export function garageBucketReport(object: Json): OperatorReport {
  const failures = listAt(object, 'status', 'conditions').filter((c) => isFailure(c) || isOtherError(c));
  if (failures.length === 0 && textAt(object, 'status', 'phase') !== 'Failed') return NOTHING_REPORTED;
  const errors = failures.map((condition) => textAt(condition, 'message'));
  const isFenced = failures.some((condition) => at(condition, 'reason') === 'BucketScopeDenied');
  return new ReportedErrors(failures.some(saysNotEmpty), errors, FINALIZATION_REFUSED, isFenced);
}

export function cosiReport(object: Json): OperatorReport {
  const error = textAt(object, 'status', 'error', 'message');
  return error === '' ? NOTHING_REPORTED : new ReportedErrors(NOT_EMPTY.test(error), [error], CLUSTER_GONE);
}

function amount(value: unknown): number | undefined {
  const number = typeof value === 'string' ? Number(value) : value;
  return typeof number === 'number' && number > 0 ? number : undefined;
}

const COUNT = ['status', 'quotaUsage', 'objectCount'];
// v1alpha1 also has the count at the top of its status.
const OLD_COUNT = ['status', 'objectCount'];

/** Undefined unless objects were reported. The operator omits a zero, and the count lags by minutes. */
export function reportedUsage(object: Json): Usage | undefined {
  const quota = at(object, 'status', 'quotaUsage');
  const objects = amount(at(object, ...COUNT)) ?? amount(at(object, ...OLD_COUNT));
  if (objects === undefined) return undefined;
  return { objects, bytes: amount(at(quota, 'sizeBytes')) ?? parseSize(textAt(object, 'status', 'size')) };
}

function parseSize(text: string): number | undefined {
  const [, number, prefix = ''] = /^(\d{1,15}(?:\.\d{1,3})?) ?(?:([KMGTPE])i)?B$/.exec(text) ?? [];
  if (number === undefined) return undefined;
  return Number(number) * 1024 ** (prefix === '' ? 0 : 'KMGTPE'.indexOf(prefix) + 1);
}
