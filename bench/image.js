// What a pod costs: the app layer, the start, and the memory in a cluster.
import { execFileSync } from 'node:child_process';
import { startReplica } from '../test/support/install.js';
import { asInPod, asReleasedPod, BUNDLE, installedContender } from './contenders.js';
import { BODY } from './denials.js';
import { STRICT_POLICY } from './fixture.js';
import { LargeCluster, STORAGE, verdictOnDelete } from './large-cluster.js';
import { load } from './load.js';
import { alternate, cpuSeconds, median, peakMiB, ratio, report, scaled } from './measure.js';

const [FEW, MANY] = [100, scaled(10_000)];
const DENIALS = scaled(50_000);

/** A layer is a tar file. */
function layerMiB(folder, entries) {
  return execFileSync('tar', ['-c', ...entries], { cwd: folder, maxBuffer: 2 ** 28 }).length / 2 ** 20;
}

const PODS = { today: asInPod, released: asReleasedPod };

async function memory(plane, what, atMost) {
  for (const [name, pod] of Object.entries(PODS)) {
    const guard = await startReplica(plane, pod());
    const contender = await installedContender(guard, plane);
    await verdictOnDelete(contender, STORAGE);
    await load(contender, BODY, DENIALS);
    await guard.probe('/metrics');
    report(`${name}: peak memory ${what}`, peakMiB(guard), 'MiB', name === 'today' ? { atMost } : {});
    await guard.stop();
  }
}

async function startUp(plane) {
  const round = (pod) => async () => {
    const guard = await startReplica(plane, pod());
    const seconds = cpuSeconds(guard);
    await guard.stop();
    return seconds;
  };
  const cpu = await alternate(5, { today: round(PODS.today), released: round(PODS.released) });
  for (const [name, seconds] of Object.entries(cpu))
    report(`${name}: CPU time from start to ready`, median(seconds) * 1000, 'ms');
  report('the same, today / released', ratio(cpu.today, cpu.released), 'x');
}

export async function image() {
  console.log('As the image runs it');
  report('today: the app layer', layerMiB(BUNDLE, ['.']), 'MiB', { atMost: 10 });

  const cluster = await LargeCluster.start({ policy: STRICT_POLICY });
  await cluster.fillTo(FEW);
  await startUp(cluster.plane);
  await memory(cluster.plane, `with ${FEW} buckets`, 104);
  await cluster.fillTo(MANY);
  await memory(cluster.plane, `with ${MANY.toLocaleString('en')} buckets`, 130);
  await cluster.stop();
}
