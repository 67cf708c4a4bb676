// GarageKey, and how to see what Garage still holds.
import { named, not } from '../../model/cel.js';
import { at, textAt, type Json } from '../../model/json.js';
import type { Remedy } from '../../model/remedy.js';
import type { AccessType } from '../../model/resource-type.js';
import { printable, shellWord } from '../../text/printable.js';
import { clusterNamed, GARAGE_CLUSTER } from './cluster.js';
import { grantsTo, readKeyGrants } from './grants.js';
import { GARAGE_GROUP, GARAGE_WORDS } from './operator.js';
import { garageBucketReport } from './report.js';

const STRIPPED_KEY_WORKS =
  'The operator revokes a key before it lets the object go. Removing the finalizer by hand leaves the key working.';

function keyIdOf(garageKey: Json): string {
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

export const GARAGE_KEY: AccessType = {
  role: 'access',
  kind: 'GarageKey',
  group: GARAGE_GROUP,
  versions: ['v1beta1', 'v1alpha1'],
  plural: 'garagekeys',
  shortNames: ['gk'],
  namespaced: true,
  finalizers: ['garagekey.garage.rajsingh.info/finalizer'],
  isOptional: true,
  words: { ...GARAGE_WORDS, stripped: { works: STRIPPED_KEY_WORKS, revoke: revokeKeyRemedy } },
  // Once the admin token has gone, only a strip frees its namespace. So nothing refuses that, not even an outage.
  isOrphaned: ({ terminating }) => terminating,
  cel: { isSurelyCovered: not(named('terminating', 'has(oldObject.metadata.deletionTimestamp)')) },
  grantsTo,
  refersTo: () => [GARAGE_CLUSTER],
  references: ({ cluster }) => [cluster],
  // Nothing of spec.importKey is read: it may hold a secret.
  read: (object, namespace) => ({
    keyId: keyIdOf(object),
    cluster: clusterNamed(at(object, 'spec', 'clusterRef'), namespace),
    grants: readKeyGrants(object, namespace),
    buckets: [],
    report: garageBucketReport(object),
  }),
};

export function findBucketRemedy(bucketId: string): Remedy {
  return {
    say: 'To see whether the data is still there, run on a Garage node:',
    run: [bucketId === '' ? 'garage bucket list' : `garage bucket info ${shellWord(printable(bucketId))}`],
  };
}
