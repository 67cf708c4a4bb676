// Puts the two ports, the certificate and the background work together, and takes them apart in order.
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeApi } from '../cluster/api.js';
import { codeOf, messageOf, UserError } from '../model/errors.js';
import { expiryOf, type CertificateSource } from '../tls/source.js';
import type { Guard } from './admission.js';
import { buildProbeApp } from './probe-app.js';
import { scanPeriodically } from './scan.js';
import { TeardownRecorder } from './teardown-recorder.js';
import { buildWebhookApp } from './webhook-app.js';

export interface ServerOptions extends Omit<Guard, 'cluster'> {
  host: string;
  port: number;
  metricsPort: number;
  certificates: CertificateSource;
  api?: KubeApi;
}

export interface RunningServer {
  port: number;
  metricsPort: number;
  /** Goes unready, keeps answering for `drainMs`, and then finishes what is in flight. */
  stop(drainMs: number): Promise<void>;
}

// With the drain, these stay inside the pod's grace period of 30 s.
const IN_FLIGHT_MS = 12_000;
const RECORD_MS = 3000;

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { policy, log, metrics, certificates, api, host } = options;
  const cluster = api && { api, recorder: new TeardownRecorder(api, metrics, log) };
  const guard = { policy, log, metrics, cluster };
  let draining = false;

  const webhook = buildWebhookApp(guard, () => draining);
  const probes = buildProbeApp(metrics, () => {
    if (draining) return 'shutting down';
    return certificates.ready() ? undefined : 'the webhook configurations do not trust this replica yet';
  });
  certificates.start((pair) => {
    webhook.server.setSecureContext(pair);
    metrics.certificateExpiry.set(expiryOf(pair.cert) / 1000);
  });

  try {
    await webhook.listen({ host, port: options.port }).catch(cannotListen('--port', host, options.port));
    const port = options.metricsPort;
    await probes.listen({ host, port }).catch(cannotListen('--metrics-port', host, port));
  } catch (error) {
    certificates.stop();
    await webhook.close();
    throw error;
  }
  const stopScan = api && scanPeriodically(api, guard);

  return {
    port: (webhook.server.address() as AddressInfo).port,
    metricsPort: (probes.server.address() as AddressInfo).port,
    async stop(drainMs) {
      draining = true;
      stopScan?.();
      await sleep(drainMs);
      certificates.stop();
      await atMost(IN_FLIGHT_MS, webhook.close());
      webhook.server.closeAllConnections();
      await atMost(RECORD_MS, cluster?.recorder.idle());
      await probes.close();
    },
  };
}

function cannotListen(flag: string, host: string, port: number): (error: unknown) => never {
  return (error) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is already in use' : messageOf(error);
    throw new UserError(`cannot listen on ${host} with ${flag} ${port}: ${cause}`);
  };
}

function atMost(ms: number, work: Promise<unknown> | undefined): Promise<unknown> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}
