// What a Leftover is the record of.
import { bucketKey } from '../model/bucket-key.js';
import type { ResourceType } from '../model/resource-type.js';
import { findType } from '../providers/index.js';
import type { Leftover } from './leftover.js';

/** Undefined if a later release wrote it, for an API that this one does not know. */
export function typeOf({ spec: { object } }: Leftover): ResourceType | undefined {
  const [group = '', version = ''] = object.apiVersion.split('/');
  return findType(group, version, object.kind);
}

/** '' if it names no bucket. */
export function bucketKeyIn(leftover: Leftover): string {
  const { bucketId, driver } = leftover.spec;
  return bucketId === undefined ? '' : bucketKey(bucketId, typeOf(leftover), driver);
}
