// A cluster with only ObjectBucketClaim: the installed guard, one project's stand-in, and real Garage behind it.
import { onCluster } from '../cluster-test.js';
import { Garage } from '../garage.js';
import { installGuard } from '../install.js';
import { DATA, Observer } from '../world.js';
import { obcCrds } from './crds.js';
import * as b from './objects.js';
import { bucketOf, configMapOf, Provisioner, secretOf } from './provisioner.js';

/** Runs `body(t, world)` with the CRDs and the stand-in of `project`, rook or noobaa. `policy` goes to the chart. */
export function onObc(name, project, policy, body) {
  const run = async (t, plane) =>
    body(t, await ObcWorld.start(plane, project === 'rook' ? b.ROOK : b.NOOBAA, policy));
  onCluster(name, run, { programs: ['garage', 'helm'], crds: () => obcCrds(project) });
}

class ObcWorld extends Observer {
  static async start(plane, entry, policy) {
    const world = new ObcWorld(plane);
    plane.startControllers();
    [world.garage, world.guard] = await Promise.all([
      Garage.start().then((garage) => plane.adopt(garage)),
      installGuard(plane, { values: { policy: { obcProvisioners: b.LISTED, ...policy } } }),
    ]);
    await plane.namespace(entry.controller.split(':')[2]);
    await plane.serviceAccount(entry.controller);
    await plane.bind('editor', entry.controller);
    world.provisioner = plane.adopt(new Provisioner(plane.as(entry.controller), entry, world.garage).start());
    return world;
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
