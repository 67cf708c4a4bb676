// What every way to sign in shares.
import { createSecureContext } from 'node:tls';
import type { Credentials } from '../access.js';
import type { Cluster } from './cluster.js';

/** Where a user signs in, and the kubeconfig that says so. */
export interface SignIn {
  cluster: Cluster;
  context: string;
  files: string[];
  env: NodeJS.ProcessEnv;
}

export function isKeyPair({ cert, key }: Credentials): boolean {
  try {
    createSecureContext({ cert, key });
    return Boolean(cert?.length && key?.length);
  } catch {
    return false;
  }
}
