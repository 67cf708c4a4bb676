// A key that opens one bucket for a short time, so that it can be emptied.
import type { Holder } from '../../model/holder.js';
import type { Json } from '../../model/json.js';
import type { Ref } from '../../model/objects.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import type { World } from '../../model/view.js';
import { showName } from '../../text/printable.js';

const DAY_MS = 86_400_000;

/** Beside the cluster, where it needs no grant. Its name is the bucket's own, so applying it again changes nothing. */
function garageKey(name: string, cluster: Ref, opens: Json, now: number): Json {
  return {
    apiVersion: 'garage.rajsingh.info/v1beta1',
    kind: 'GarageKey',
    metadata: { namespace: cluster.namespace, name },
    spec: {
      clusterRef: { name: cluster.name },
      bucketPermissions: [{ ...opens, read: true, write: true }],
      expiresAt: `${new Date(now + 2 * DAY_MS).toISOString().slice(0, 10)}T00:00:00Z`,
    },
  };
}

/** Garage accepts a key's name twice and then finds it ambiguous, so this goes by the new key's ID. */
const onNode = (bucketId: string): string =>
  `garage key create cleanup --expires-in 1d | grep -o 'GK[0-9a-f]*' | { read -r key && garage bucket allow --read --write --key "$key" ${bucketId} && garage key info --show-secret "$key"; }`;

export function cleanupKey(bucketId: string, holder: Holder, { view, now = Date.now() }: World): Remedy {
  const { object, record } = holder;
  const cluster = object.cluster ?? record?.cluster;
  // A terminating namespace takes no new object, and a terminating cluster makes no key.
  if (!cluster?.name || view.namespace(cluster.namespace)?.terminating || view.get(cluster)?.terminating)
    return remedy(
      'If you have no key, make one that lasts a day. Run this on a Garage node:',
      onNode(bucketId),
    );
  const isBeside = object.namespace === cluster.namespace;
  const opens = isBeside ? { bucketRef: { name: object.name } } : { bucketId };
  const name = `cleanup-${bucketId
    .slice(0, 12)
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '0')}`;
  const secret = isBeside ? name : `${showName(cluster.namespace)}/${name}`;
  return remedy(`If you have no key, this puts one in the Secret ${secret}, for up to two days:`, {
    do: 'apply',
    manifest: garageKey(name, cluster, opens, now),
  });
}
