// A cluster with only ObjectBucketClaim: the installed guard, one project's stand-in, and real Garage behind it.
import { pathOf } from '../api-client.js';
import { onCluster } from '../cluster-test.js';
import { Garage } from '../garage.js';
import { installGuard } from '../install.js';
import { eventually } from '../processes.js';
import { DATA, Observer } from '../world.js';
import { obcCrds } from './crds.js';
import * as b from './objects.js';
import { bucketOf, configMapOf, Provisioner, secretOf } from './provisioner.js';

/** Runs `body(t, world)` with Rook's CRDs and stand-in. `policy` goes to the chart. */
export function onObc(name, policy, body) {
  const run = async (t, plane) => body(t, await ObcWorld.start(plane, policy));
  onCluster(name, run, { programs: ['garage', 'helm'], crds: () => obcCrds('rook') });
}

class ObcWorld extends Observer {
  static async start(plane, policy) {
    const world = new ObcWorld(plane);
    plane.startControllers();
    [world.garage, world.guard] = await Promise.all([
      Garage.start().then((garage) => plane.adopt(garage)),
      installGuard(plane, { values: { policy: { obcProvisioners: b.LISTED, ...policy } } }),
    ]);
    await world.#run(b.ROOK);
    return world;
  }

  async #run(entry) {
    const { plane } = this;
    await plane.namespace(entry.controller.split(':')[2]);
    await plane.serviceAccount(entry.controller);
    await plane.bind('editor', entry.controller);
    this.provisioner = plane.adopt(new Provisioner(plane.as(entry.controller), entry, this.garage).start());
  }

  /** Puts NooBaa's CRDs and stand-in in the place of Rook's. */
  async switchToNooBaa() {
    await this.provisioner.stop();
    for (const crd of obcCrds('noobaa'))
      await this.plane.admin.patch(crd, { spec: { versions: crd.spec.versions } });
    const trial = b.bucket('any', 'any');
    await eventually('claimRef to be pruned', async () => {
      const path = pathOf(trial).replace(/\/[^/]+$/, '?dryRun=All');
      return !(await this.plane.admin.call('POST', path, trial)).spec.claimRef.name;
    });
    await this.#run(b.NOOBAA);
  }

  get standIns() {
    return [this.provisioner];
  }

  /** A bound claim on a class of its own, with DATA in its bucket. `changes` are to the claim. */
  async claim(namespace, name, { reclaimPolicy = 'Delete', changes = [] } = {}) {
    await this.plane.namespace(namespace);
    const { entry, isRook } = this.provisioner;
    const storageClass = b.storageClass(`${namespace}.${name}`, { provisioner: entry.name, reclaimPolicy });
    if (!isRook) storageClass.parameters = { bucketclass: 'default' };
    await this.alice.create(storageClass);
    const spec = { storageClassName: storageClass.metadata.name, generateBucketName: name };
    const claim = await this.bound(
      await this.alice.create(b.newClaim(namespace, name, { spec }, ...changes)),
    );
    await (await this.s3(claim)).put(...DATA);
    return { claim, storageClass, bucket: await this.alice.get(bucketOf(claim)), id: claim.spec.bucketName };
  }

  bound(claim) {
    return this.until(claim, ({ status }) => status?.phase === 'Bound');
  }

  /** S3 as the claim's application has it: by its ConfigMap and its Secret. */
  async s3(claim) {
    const [{ data: key }, { data }] = await Promise.all(
      [secretOf(claim), configMapOf(claim)].map(this.alice.get),
    );
    return this.garage.s3(await this.provisioner.storage.find(data.BUCKET_NAME), {
      accessKeyId: atob(key.AWS_ACCESS_KEY_ID),
      secretAccessKey: atob(key.AWS_SECRET_ACCESS_KEY),
    });
  }

  /** DATA's text, or undefined if the bucket has been purged. */
  async read(id) {
    const garageId = await this.provisioner.storage.find(id);
    return garageId && (await this.garage.s3(garageId)).get(DATA[0]);
  }
}
