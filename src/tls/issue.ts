// Making certificates.
import { randomBytes } from 'node:crypto';
import { GUARD_NAME } from '../model/names.js';
import type { KeyPair } from './source.js';

/** Certificates start this long ago, so that a node with a slow clock accepts them. */
export const BACKDATE_MS = 3_600_000;
export const CA_NAME_PREFIX = `${GUARD_NAME}-ca-`;

type Options = NonNullable<Parameters<typeof import('selfsigned').generate>[1]>;

async function issue(commonName: string, lifetimeMs: number, options: Options): Promise<KeyPair> {
  // Not imported up front: a server that is given its certificate never needs it.
  const { generate } = await import('selfsigned');
  const now = Date.now();
  const result = await generate([{ name: 'commonName', value: commonName }], {
    keyType: 'ec',
    curve: 'P-256',
    // The default is SHA-1, which the API server refuses.
    algorithm: 'sha256',
    notBeforeDate: new Date(now - BACKDATE_MS),
    notAfterDate: new Date(now + lifetimeMs),
    ...options,
  });
  return { cert: `${result.cert.trim()}\n`, key: `${result.private.trim()}\n` };
}

export function issueCa(lifetimeMs: number): Promise<KeyPair> {
  // Two CAs with one name in a bundle break verification.
  return issue(CA_NAME_PREFIX + randomBytes(6).toString('hex'), lifetimeMs, {
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, digitalSignature: true, critical: true },
    ],
  });
}

/** For the guard's Service in that namespace, and for loopback. Self-signed without a CA. */
export function issueLeaf(namespace: string, lifetimeMs: number, ca?: KeyPair): Promise<KeyPair> {
  const service = `${GUARD_NAME}.${namespace}.svc`;
  const altNames = [
    ...[service, `${service}.cluster.local`, 'localhost'].map((value) => ({ type: 2 as const, value })),
    { type: 7 as const, ip: '127.0.0.1' },
  ];
  return issue(GUARD_NAME, lifetimeMs, {
    ca,
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames },
    ],
  });
}
