// garage-operator: its names, and how messages speak of it.
import type { Words } from '../../model/resource-type.js';
import { cleanupKey } from './cleanup-key.js';

/** Its API group, which is also the name of its COSI driver. */
export const GARAGE_GROUP = 'garage.rajsingh.info';

/** On the PVCs and the StatefulSets of a cluster. */
export const CLUSTER_LABEL = `${GARAGE_GROUP}/cluster`;

/** As its Helm chart and its plain manifests install it. */
export const OPERATOR_ACCOUNTS = [
  'system:serviceaccount:garage-operator-system:garage-operator',
  'system:serviceaccount:garage-operator-system:garage-operator-controller-manager',
];

export const GARAGE_WORDS: Words = {
  storage: 'Garage',
  bucket: 'Garage bucket',
  operator: 'the operator',
  controllers: 'garage-operator or the COSI controller',
  newKey: cleanupKey,
};

export const POLICY_REWRITTEN =
  'garage-operator v0.7.5 and older rewrite Retain to Delete. If this is one of them, upgrade it.';

/** A label or annotation that the operator keeps for itself, and that is true only of one object's life. */
export function isBookkeeping(key: string): boolean {
  return /^garage\.rajsingh\.info\/(finalization-|cosi-|.*reservation|.*-timeouts$)/.test(key);
}

export const COUNT = { lag: '5 minutes, or far longer before garage-operator v0.8.0' };

/** An ID is random, so it names one bucket in all of Garage, and that bucket's copies. */
export const inGarage = (): string => 'garage';
