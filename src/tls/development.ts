// A self-signed pair on disk, for running without a cluster.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileProblem, UserError } from '../model/errors.js';
import { GUARD_NAME } from '../model/names.js';
import { issueLeaf } from './issue.js';
import { parseCertificate, type KeyPair } from './source.js';

const DAY_MS = 86_400_000;

/** Returns the paths of the pair. Files that it did not make are never replaced. */
export async function ensureDevelopmentPair(folder: string, namespace: string): Promise<KeyPair> {
  const paths = { cert: join(folder, 'tls.crt'), key: join(folder, 'tls.key') };
  try {
    if (!isDue(paths)) return paths;
    const pair = await issueLeaf(namespace, 365 * DAY_MS);
    // Another server may have started in this folder in the meantime.
    if (!isDue(paths)) return paths;
    mkdirSync(folder, { recursive: true });
    writeFileSync(paths.key, pair.key, { mode: 0o600 });
    writeFileSync(paths.cert, pair.cert);
    return paths;
  } catch (error) {
    const remedy = 'Give --tls-cert-file and --tls-key-file instead';
    throw new UserError(
      `cannot keep a development certificate in ${folder}: ${fileProblem(error)}. ${remedy}`,
    );
  }
}

function isDue(paths: KeyPair): boolean {
  if (!existsSync(paths.cert)) return !existsSync(paths.key);
  const certificate = parseCertificate(readFileSync(paths.cert, 'utf8'));
  if (certificate?.issuer !== `CN=${GUARD_NAME}`) return false;
  return !existsSync(paths.key) || Date.parse(certificate.validTo) < Date.now() + DAY_MS;
}
