// What the known drivers do to a Delete bucket that holds data, as read from their source.
import { textAt, type Json } from '../../model/json.js';

interface KnownDriver {
  name: RegExp;
  /** Or the parameter, of a class and so of its Buckets, that makes it purge. */
  purges: boolean | { key: string; value: string };
}

const KNOWN_DRIVERS: readonly KnownDriver[] = [
  { name: /^seaweedfs\.objectstorage\.k8s\.io$/i, purges: true },
  { name: /^noobaa\.objectstorage\.k8s\.io$/i, purges: true },
  {
    name: /^objectstorage\.cosi\.linode\.com$/i,
    purges: { key: 'cosi.linode.com/v1/cleanup', value: 'force' },
  },
  // Each installation chooses the prefix.
  { name: /(^|\.)ceph\.objectstorage\.k8s\.io$/i, purges: false },
  { name: /^cosi\.scality\.com$/i, purges: false },
  { name: /^ntnx\.objectstorage\.k8s\.io$/i, purges: false },
];

export interface Purging {
  purges: boolean;
  /** False where `purges` is only the safe guess. */
  known: boolean;
  why: string;
}

/** `parameters` are those of all its classes and Buckets, or undefined if some may have been missed. */
export function purgingOf(driver: string, parameters?: readonly Json[]): Purging {
  const purges = KNOWN_DRIVERS.find(({ name }) => name.test(driver))?.purges;
  if (purges === undefined)
    return { purges: true, known: false, why: 'the safe guess for an unknown driver' };
  if (typeof purges === 'boolean')
    return {
      purges,
      known: true,
      why: `it ${purges ? 'purges' : 'refuses to delete'} a bucket that holds data`,
    };
  const setting = `${purges.key}: ${purges.value}`;
  if (!parameters?.length)
    return { purges: true, known: false, why: `the safe guess, as it purges where a class has ${setting}` };
  return parameters.some((one) => textAt(one, purges.key) === purges.value)
    ? { purges: true, known: true, why: `a class or a Bucket has ${setting}` }
    : { purges: false, known: true, why: `only while no class has ${setting}` };
}
