// Puts the two ports, the certificate and the background work together, and takes them apart in order.
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeApi } from '../cluster/api.js';
import { VERSION } from '../config/version.js';
import { WatchedInventory } from '../inventory/watched.js';
import { codeOf, messageOf, UserError } from '../model/errors.js';
import { expiryOf, type CertificateSource } from '../tls/source.js';
import type { Guard } from './admission.js';
import { logFailure, watchLogger } from './faults.js';
import {
  countBuckets,
  countHeldPurges,
  countLeftovers,
  countTerminating,
  reportFreshness,
} from './gauges.js';
import { buildProbeApp } from './probe-app.js';
import { Records } from './records.js';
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

const IN_FLIGHT_MS = 12_000;
// What is left of this after the drain and the requests goes to the records. The pod's grace period is 30 s.
const STOP_MS = 27_000;
// A resource that cannot be listed must not keep the rules that need none from being served.
const FIRST_LOAD_MS = 15_000;

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { policy, log, metrics, certificates, api, host, namespace } = options;
  const inventory = api && new WatchedInventory(api, (resource) => watchLogger(log, resource));
  const cluster = inventory && { inventory, records: new Records(api, inventory, options) };
  const guard = { policy, log, metrics, namespace, cluster };
  let draining = false;

  const webhook = buildWebhookApp(guard, () => draining);
  const whyNotReady = (): string | undefined => {
    if (draining) return 'shutting down';
    if (!certificates.ready()) return 'the webhook configurations do not trust this replica yet';
    const isLoading = cluster?.inventory.loaded === false && performance.now() < FIRST_LOAD_MS;
    return isLoading ? 'the inventory is still loading' : undefined;
  };
  metrics.info.set({ version: VERSION, mode: policy.mode }, 1);
  const probes = buildProbeApp(metrics, whyNotReady, () => {
    if (!cluster) return;
    try {
      const source = cluster.inventory.asItStands();
      reportFreshness(cluster.inventory, metrics);
      countLeftovers(cluster.records.leftovers, metrics);
      countTerminating(source, policy, metrics);
      countBuckets(source, policy, metrics);
      countHeldPurges(source, policy, metrics);
    } catch (error) {
      logFailure(log, 'cannot set the gauges', error);
    }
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
  cluster?.inventory.start();
  cluster?.records.start();

  return {
    port: (webhook.server.address() as AddressInfo).port,
    metricsPort: (probes.server.address() as AddressInfo).port,
    async stop(drainMs) {
      const deadline = performance.now() + STOP_MS;
      draining = true;
      await sleep(drainMs);
      certificates.stop();
      await atMost(IN_FLIGHT_MS, webhook.close());
      webhook.server.closeAllConnections();
      await atMost(deadline - performance.now(), cluster?.records.idle());
      cluster?.inventory.stop();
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
