// One control plane that is filled step by step, with today's server and the released one as its two replicas.
import { ControlPlane } from '../test/support/control-plane.js';
import { OWN_CRDS } from '../test/support/crds.js';
import { answersProbe, applyManifests, startReplica } from '../test/support/install.js';
import { outcome } from '../test/support/kubectl.js';
import * as o from '../test/support/objects.js';
import { eventually } from '../test/support/processes.js';
import { startProxy } from '../test/support/proxy.js';
import { asInPod, ask, asReleasedPod, installedContender } from './contenders.js';
import { labelled } from './fixture.js';
import { startMeter } from './meter.js';

export const STORAGE = o.garageCluster('storage', 'garage');
export const onStorage = { spec: { clusterRef: { namespace: 'storage', name: 'garage' } } };

export const range = (count) => Array.from({ length: count }, (_, i) => i);

/** Ten buckets on the one GarageCluster. One is COSI, and none is protected, so no walk can stop early. */
function* tenant(number) {
  const namespace = `tenant-${number}`;
  yield o.namespace(namespace);
  const cosi = `cosi-${number}`;
  yield* [o.claim(namespace, cosi), o.cosiBucket(namespace, cosi), o.shadow(cosi, onStorage, o.full)];
  for (let i = 1; i < 10; i++) {
    const state = i === 1 && number % 10 === 1 ? o.terminating : {};
    yield o.garageBucket(namespace, `bucket-${number}-${i}`, onStorage, labelled, o.full, state);
  }
}

/** The verdict on a delete, asked of the server directly. */
export async function verdictOnDelete(contender, object) {
  const { allowed, warnings = [], status } = await ask(contender, o.deleting(object));
  const output = allowed ? warnings.join('\n') : `denied the request: ${status.message}`;
  return outcome({ code: allowed ? 0 : 1, output });
}

export class LargeCluster {
  /** By name, each a contender with the `used` of its meter. */
  servers = {};
  #tenants = 0;
  #called;
  #service;

  /** With `values`, the chart is installed in place of install.yaml. */
  static async start(values) {
    const cluster = new LargeCluster();
    cluster.plane = await ControlPlane.start(OWN_CRDS);
    cluster.#service = await startProxy(() => cluster.#called?.port ?? 'refuse');
    await cluster.arrange([[o.namespace('storage'), STORAGE]]);
    await applyManifests(cluster.plane, cluster.#service.port, values);
    return cluster;
  }

  /** Several groups at a time, and the objects of each in order. */
  async arrange(groups) {
    const queue = groups.values();
    const lane = async () => {
      for (const group of queue) for (const object of group) await this.plane.operator.arrange(object);
    };
    await Promise.all(range(12).map(lane));
  }

  /** Leaves no server running. */
  async fillTo(buckets) {
    await Promise.all(Object.values(this.servers).map(({ server }) => server.stop()));
    const tenants = range(Math.ceil(buckets / 10));
    await this.arrange(tenants.slice(this.#tenants).map(tenant));
    this.#tenants = tenants.length;
  }

  /** The servers start afresh, so that their memory includes the first list at this size. */
  async growTo(buckets) {
    await this.fillTo(buckets);
    this.servers = {
      today: await this.#startServer(asInPod()),
      released: await this.#startServer(asReleasedPod({})),
    };
  }

  /** Has the API server call this server alone. */
  async route(name) {
    this.#called = this.servers[name];
    this.#service.cut();
    await eventually(`the API server to call ${name}`, () => answersProbe(this.plane));
  }

  async stop() {
    this.#service.stop();
    await this.plane.stop();
  }

  async #startServer(options) {
    const { used, server } = await startMeter(this.plane);
    const guard = await startReplica(this.plane, { ...options, server });
    await eventually('the first count', () => guard.metric('last_scan_timestamp_seconds'));
    return { ...(await installedContender(guard, this.plane)), used };
  }
}
