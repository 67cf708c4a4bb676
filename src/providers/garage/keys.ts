// Access keys that outlive their objects, and how to see what Garage still holds.
import { textAt, type Json } from '../../model/json.js';
import type { Remedy } from '../../model/remedy.js';
import { printable, shellWord } from '../../text/printable.js';
import { GARAGE_GROUP } from './operator.js';

/** The guard does not cover these, but a stuck one holds its namespace. */
export const GARAGE_KEYS = `garagekeys.${GARAGE_GROUP}`;

export const STRIPPED_KEY_WORKS =
  'The operator revokes a key before it lets the object go. Removing the finalizer by hand leaves the key working.';

export function keyIdOf(garageKey: Json): string {
  return textAt(garageKey, 'status', 'accessKeyId') || textAt(garageKey, 'status', 'keyId');
}

export function revokeKeyRemedy(keyId: string): Remedy {
  return keyId === ''
    ? { say: 'To find the key and revoke it, start on a Garage node with:', run: ['garage key list'] }
    : {
        say: 'To revoke the key, run on a Garage node:',
        run: [`garage key delete --yes ${shellWord(printable(keyId))}`],
      };
}

export function findBucketRemedy(bucketId: string): Remedy {
  return {
    say: 'To see whether the data is still there, run on a Garage node:',
    run: [bucketId === '' ? 'garage bucket list' : `garage bucket info ${shellWord(printable(bucketId))}`],
  };
}
