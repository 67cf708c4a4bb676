// `npm run demo`: the guard's main job, played with real kubectl against a real API server.
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { binary, CONTROL_PLANE, whatIsMissing } from '../tools/binaries.js';
import { commandsIn } from './support/kubectl.js';
import { ControlPlane } from './support/control-plane.js';
import { OWN_CRDS } from './support/crds.js';
import * as o from './support/objects.js';
import { PretendGarage } from './support/operator/pretend-garage.js';
import { eventually, MAIN, scratch } from './support/processes.js';
import { DATA, World } from './support/world.js';

const KEEP_HOURS = 4;
const { keep } = parseArgs({ options: { keep: { type: 'boolean' } } }).values;

const missing = whatIsMissing(CONTROL_PLANE);
if (missing) {
  console.error(missing);
  process.exit(1);
}
const garage = binary('garage') ? undefined : new PretendGarage();
console.log(
  `Starting etcd, kube-apiserver, kube-controller-manager${garage ? '' : ', Garage'} and the guard on loopback.`,
);
console.log(
  `A stand-in plays garage-operator${garage ? ' and, since it cannot be had here, Garage' : ''}. The rest is real.`,
);

const plane = await ControlPlane.start(OWN_CRDS);
try {
  const world = await World.start(plane, { garage });
  await story(world);
  await namespaceStory(world);
  if (keep) await explore(world);
} finally {
  await plane.stop();
}

function say(text) {
  console.log(`\n# ${text}`);
}

async function show(command, expected = 0, folder = '.') {
  console.log(`$ ${command}`);
  const { code, output } = await plane.shell('admin', `cd '${folder}' && ${command}`);
  process.stdout.write(output);
  if (code !== expected) throw new Error(`expected exit code ${expected}, and got ${code}`);
  return output;
}

async function story(world) {
  await world.cluster('prod');
  const { object, id, s3 } = await world.bucket('prod', 'backups', { full: true });

  say('A bucket that holds data is deleted.');
  await show('kubectl -n prod delete garagebucket backups --wait=false');
  await world.until(object, ({ status }) => status.conditions.some(({ type }) => type === 'DeletionBlocked'));

  say('It hangs in Terminating, so a cluster admin tries to strip its finalizer.');
  const strip = `kubectl -n prod patch garagebucket backups --type=merge -p '{"metadata":{"finalizers":null}}'`;
  const [recovery] = commandsIn(await show(strip, 1));

  say('The way out, pasted from that message.');
  await show(recovery.trim());
  await world.gone(object);

  say('The deletion has finished.');
  await show('kubectl -n prod get garagebuckets');
  say(`The data is still there: ${DATA[0]} reads "${await s3.get(DATA[0])}". The guard has a record of it.`);
  await eventually('its Leftover', async () =>
    (await plane.shell('admin', 'kubectl get leftovers')).stdout.includes(id),
  );
  await show('kubectl get leftovers');

  say('That record is the way back.');
  // As installing the package would.
  chmodSync(MAIN, 0o755);
  plane.link('kubectl-bucket_guard', MAIN);
  await show('kubectl bucket-guard rescue garagebucket/backups -n prod --yes');
  say(`It has an object again, and ${DATA[0]} still reads "${await s3.get(DATA[0])}".`);
}

async function namespaceStory(world) {
  const cluster = o.garageCluster('prod', 'garage');
  const buckets = [
    await world.bucket('shop', 'orders', { full: true, cluster }),
    await world.bucket('shop', 'images', { full: true, cluster, changes: [o.retain] }),
  ];

  say('A bigger accident: a whole namespace is deleted, with two buckets that hold data.');
  await show('kubectl delete namespace shop --wait=false');
  await world.gone(buckets[1].object);
  await eventually('its Leftover', async () =>
    (await plane.shell('admin', 'kubectl get leftovers')).stdout.includes(buckets[1].id),
  );
  say('One bucket has gone with Retain. The other is blocked, and holds the namespace in Terminating.');
  await show('kubectl -n shop get garagebuckets');

  say('One command undoes it.');
  await show('kubectl bucket-guard rescue namespace/shop --yes', 0, scratch());
  for (const { object } of buckets) {
    const { status } = await world.alice.get(object);
    const text = await (await world.garage.s3(status.bucketId)).get(DATA[0]);
    if (text !== DATA[1]) throw new Error(`${object.metadata.name} came back without its data`);
    say(`In the bucket of the new shop/${object.metadata.name}, ${DATA[0]} reads "${text}".`);
  }
}

async function explore(world) {
  const stop = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  setTimeout(() => process.emit('SIGTERM'), KEEP_HOURS * 3_600_000).unref();
  await world.bucket('prod', 'photos', { full: true });
  const { KUBECONFIG, PATH } = plane.env('admin');
  say(
    `Still up, with a full bucket prod/photos, until Ctrl-C or for ${KEEP_HOURS} hours. In another terminal:`,
  );
  console.log(`export KUBECONFIG=${KUBECONFIG} PATH=${PATH.split(':')[0]}:$PATH`);
  await stop;
}
