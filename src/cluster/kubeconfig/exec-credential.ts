// The ExecCredential that a plugin is given, and the one that it prints.
import { UserError } from '../../model/errors.js';
import { at, isRecord, isUnset, listAt, textAt, type Json } from '../../model/json.js';
import { isKeyPair } from './sign-in.js';
import { flagAt, parseDocument } from './document.js';
import type { Entry } from './files.js';
import type { Issued } from './renewed.js';

const EXTENSION = 'client.authentication.k8s.io/exec';

/** The value of KUBERNETES_EXEC_INFO. */
export function execInfo(apiVersion: string, interactive: boolean, cluster?: Entry): string {
  return JSON.stringify({
    kind: 'ExecCredential',
    apiVersion,
    spec: { cluster: cluster && clusterInfo(cluster), interactive },
  });
}

function clusterInfo(cluster: Entry): Json {
  const { fields } = cluster;
  const extension = listAt(fields, 'extensions').find((item) => textAt(item, 'name') === EXTENSION);
  return {
    server: textAt(fields, 'server'),
    'tls-server-name': textAt(fields, 'tls-server-name') || undefined,
    'insecure-skip-tls-verify': flagAt(fields, 'insecure-skip-tls-verify') || undefined,
    'certificate-authority-data': cluster.bytes('certificate-authority')?.toString('base64'),
    'proxy-url': textAt(fields, 'proxy-url') || undefined,
    'disable-compression': flagAt(fields, 'disable-compression') || undefined,
    config: at(extension, 'extension') ?? null,
  };
}

/** An error's message follows the plugin's name, and never quotes the output. */
export async function readExecCredential(output: string, apiVersion: string): Promise<Issued> {
  const answer = await parseDocument(output).catch(() => undefined);
  const status = at(answer, 'status');
  if (!isRecord(status)) throw new UserError('did not print an ExecCredential with a status');
  if ((textAt(answer, 'apiVersion') || apiVersion) !== apiVersion) {
    throw new UserError(`printed another apiVersion than ${apiVersion}, which the kubeconfig asks for`);
  }
  const token = textAt(status, 'token').trim();
  const pair = keyPairIn(status);
  if (!token && !pair) throw new UserError('printed neither a token nor a client certificate');
  if (/[^ -~]/.test(token)) throw new UserError('printed a token that is not one line of ASCII');
  return { ...pair, ...(token && { authorization: `Bearer ${token}` }), expiresAt: expiryIn(status) };
}

function keyPairIn(status: Json): { cert: string; key: string } | undefined {
  const pair = { cert: textAt(status, 'clientCertificateData'), key: textAt(status, 'clientKeyData') };
  if (!pair.cert && !pair.key) return undefined;
  if (isKeyPair(pair)) return pair;
  throw new UserError('printed a client certificate and key that are not a matching pair in PEM');
}

function expiryIn(status: Json): number {
  if (isUnset(status.expirationTimestamp)) return Infinity;
  const time = Date.parse(textAt(status, 'expirationTimestamp'));
  if (Number.isNaN(time)) throw new UserError('printed an expirationTimestamp that is not a time');
  // A plugin in Go prints its zero time for "never".
  return time === Date.parse('0001-01-01T00:00:00Z') ? Infinity : time;
}
