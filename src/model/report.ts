// What the operator last reported about an object. It has no error codes, so this reads its wording.
import { at, listAt, textAt, type Json } from './json.js';

export interface Usage {
  objects: number;
  bytes: number | undefined;
}

export interface Report {
  /** Garage refused to delete the bucket. */
  notEmpty: boolean;
  /** The Bucket that an access says it waits for ('' if unnamed). Stays after that Bucket is gone. */
  waitingFor: string | undefined;
  permanent: boolean;
  unauthorized: boolean;
  /** The operator would not notice if the bucket were emptied. */
  cutOff: boolean;
  lastError: string;
}

const NO_ERROR: Report = {
  notEmpty: false,
  waitingFor: undefined,
  permanent: false,
  unauthorized: false,
  cutOff: false,
  lastError: '',
};

const NOT_EMPTY = /is not empty|bucket not empty/;
const WAITING = /is waiting for Bucket(?: "([a-z0-9.-]{1,253})")?/;
const CLUSTER_GONE = /GarageCluster\.garage\.rajsingh\.info "[^"]{1,253}" not found/;
const FINALIZATION_REFUSED = /unsupported deletionPolicy|refusing GarageBucket finalization/;
const TOKEN_REFUSED = /API error \(status 40[13]\)/;
const NO_CONNECTION =
  /dial tcp|connection re(fused|set)|no such host|i\/o timeout|deadline exceeded|failed to create garage client|cluster \S{1,320} not found/i;

function isUnauthorized(error: string): boolean {
  return TOKEN_REFUSED.test(error) || (error.includes('admin token secret') && error.includes('not found'));
}

function reportOf(errors: string[], permanentError: RegExp): Report {
  const permanent = errors.some((error) => permanentError.test(error));
  const unauthorized = errors.some(isUnauthorized);
  const cutOff = permanent || unauthorized || errors.some((error) => NO_CONNECTION.test(error));
  return { ...NO_ERROR, permanent, unauthorized, cutOff, lastError: errors[0] ?? '' };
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

export function garageBucketReport(object: Json): Report {
  const failures = listAt(object, 'status', 'conditions').filter((c) => isFailure(c) || isOtherError(c));
  if (failures.length === 0) return NO_ERROR;
  const errors = failures.map((condition) => textAt(condition, 'message'));
  const report = reportOf(errors, FINALIZATION_REFUSED);
  report.notEmpty = failures.some(saysNotEmpty);
  return report;
}

export function cosiReport(object: Json): Report {
  const error = textAt(object, 'status', 'error', 'message');
  if (error === '') return NO_ERROR;
  const waiting = WAITING.exec(error);
  const report = reportOf([error], CLUSTER_GONE);
  report.notEmpty = NOT_EMPTY.test(error);
  report.waitingFor = waiting ? (waiting[1] ?? '') : undefined;
  return report;
}

function amount(value: unknown): number | undefined {
  const number = typeof value === 'string' ? Number(value) : value;
  return typeof number === 'number' && number > 0 ? number : undefined;
}

/** Undefined unless objects were reported. The operator omits a zero, and the count lags by minutes. */
export function reportedUsage(object: Json): Usage | undefined {
  const quota = at(object, 'status', 'quotaUsage');
  // v1alpha1 also has the count at the top of its status.
  const objects = amount(at(quota, 'objectCount')) ?? amount(at(object, 'status', 'objectCount'));
  if (objects === undefined) return undefined;
  return { objects, bytes: amount(at(quota, 'sizeBytes')) ?? parseSize(textAt(object, 'status', 'size')) };
}

function parseSize(text: string): number | undefined {
  const [, number, prefix = ''] = /^(\d{1,15}(?:\.\d{1,3})?) ?(?:([KMGTPE])i)?B$/.exec(text) ?? [];
  if (number === undefined) return undefined;
  return Number(number) * 1024 ** (prefix === '' ? 0 : 'KMGTPE'.indexOf(prefix) + 1);
}

/** A label or annotation that the operator keeps for itself, and that is true only of one object's life. */
export function isBookkeeping(key: string): boolean {
  return /^garage\.rajsingh\.info\/(finalization-|cosi-|.*reservation|.*-timeouts$)/.test(key);
}
