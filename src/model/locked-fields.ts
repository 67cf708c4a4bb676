// The fields that tie a bucket to its data in any API.
import { and, differs, field, not } from './cel.js';
import type { LockedField } from './resource-type.js';

export function lockedId(path: readonly string[]): LockedField {
  return {
    name: 'the bucket ID in its status',
    isChanged: (stored, next) => stored.bucketId !== next.bucketId,
    changed: differs(path),
  };
}

/** It may be dropped, or set to the ID that the bucket has. An operator would obey any other, and lose the old data. */
export function lockedAdoption(path: readonly string[], idPath: readonly string[]): LockedField {
  return {
    name: path.join('.'),
    isChanged: (stored, { adoptedId }) => !['', stored.adoptedId, stored.bucketId].includes(adoptedId),
    changed: and(differs(path), not(`${field('object', path)} in [dyn(''), ${field('oldObject', idPath)}]`)),
    advice: 'To use another bucket, adopt it in a new object, with Retain.',
  };
}
