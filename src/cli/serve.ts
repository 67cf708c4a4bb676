// `serve`: from flags to a running server, and from a signal to its exit.
import { networkInterfaces } from 'node:os';
import type { Logger } from 'pino';
import { KubeApi } from '../cluster/api.js';
import { loadKubeconfig } from '../cluster/kubeconfig.js';
import { inPod } from '../cluster/pod.js';
import { UserError } from '../model/errors.js';
import type { Mode } from '../model/policy.js';
import { createLogger, LogSink } from '../server/log.js';
import { Metrics } from '../server/metrics.js';
import { startServer } from '../server/server.js';
import { ensureDevelopmentPair } from '../tls/development.js';
import { fileCertificates } from '../tls/files.js';
import { SelfManagedCertificates } from '../tls/self-managed.js';
import type { CertificateSource } from '../tls/source.js';
import { policyFrom } from './policy.js';

export interface ServeOptions {
  host?: string;
  port: number;
  metricsPort: number;
  config?: string;
  mode?: Mode;
  maxTeardownWait?: number;
  kubeconfig?: string;
  namespace: string;
  tlsCertFile?: string;
  tlsKeyFile?: string;
}

// Long enough for the Service's endpoints to drop this pod everywhere.
const DRAIN_MS = 5000;
const FLUSH_MS = 2000;

export async function serve(options: ServeOptions): Promise<number> {
  const signal = new Promise<string>((resolve) => {
    for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => resolve(name));
  });
  const fromFile = await policyFrom(options.config);
  const { mode = fromFile.mode, maxTeardownWait = fromFile.maxTeardownWait, kubeconfig } = options;
  const policy = { ...fromFile, mode, maxTeardownWait };

  const metrics = new Metrics();
  const sink = new LogSink(process.stdout, (lines) => metrics.lostLogLines.inc(lines));
  const log = createLogger(sink, () => metrics.internalErrors.inc());
  const hasCluster = kubeconfig !== undefined || inPod(process.env);
  const api = hasCluster
    ? new KubeApi(await loadKubeconfig(kubeconfig === undefined ? [] : [kubeconfig]))
    : undefined;
  const certificates = await certificateSource(options, api, log);
  const host = options.host ?? (api ? everyAddress() : '127.0.0.1');

  const server = await startServer({ ...options, host, policy, log, metrics, certificates, api });
  const { port, metricsPort } = server;
  log.info({ host, port, metricsPort, mode, cluster: api?.server ?? 'none' }, 'serving');

  const name = await signal;
  log.info({ signal: name }, 'shutting down');
  await server.stop(name === 'SIGTERM' ? DRAIN_MS : 0);
  await sink.flush(FLUSH_MS);
  // A blocked standard output, or a read that hangs, would otherwise keep the process alive.
  process.exit(0);
}

async function certificateSource(
  { tlsCertFile: cert, tlsKeyFile: key, namespace }: ServeOptions,
  api: KubeApi | undefined,
  log: Logger,
): Promise<CertificateSource> {
  if (cert !== undefined && key !== undefined) return fileCertificates({ cert, key }, log);
  if (cert !== undefined || key !== undefined) {
    throw new UserError('--tls-cert-file and --tls-key-file go together: give both or neither');
  }
  if (api) return new SelfManagedCertificates(api, namespace, log);
  return fileCertificates(await ensureDevelopmentPair('certs', namespace), log);
}

/** `::` takes IPv4 too, but cannot be bound where IPv6 is off. */
function everyAddress(): string {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.some((address) => address?.family === 'IPv6') ? '::' : '0.0.0.0';
}
