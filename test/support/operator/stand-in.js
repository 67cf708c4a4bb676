// A stand-in for garage-operator and the COSI controller. It does what they were seen to do around deletion.
import * as o from '../objects.js';
import { reconcileAccess, reconcileClaim } from './cosi-controller.js';
import { reconcileCosiBucket, reconcileKey } from './cosi-driver.js';
import { reconcileCluster, reconcileGarageBucket } from './garage-operator.js';
import { Poller } from './poller.js';

const RECONCILERS = [
  [o.claim, reconcileClaim],
  [o.cosiBucket, reconcileCosiBucket],
  [o.garageCluster, reconcileCluster],
  [o.garageBucket, reconcileGarageBucket],
  [o.access, reconcileAccess],
  [o.access, reconcileKey],
];

export class StandIn extends Poller {
  /** `garage` needs only Garage's `admin` method. */
  constructor(plane, garage) {
    super(
      plane.operator,
      [...new Set(RECONCILERS.map(([make]) => make))].map((make) => make(undefined, 'any')),
    );
    this.world = { api: plane.operator, cosi: plane.as(o.COSI_CONTROLLER), garage };
  }

  /** Makes it act as v0.9.1 and later do, or as the earlier ones again. */
  fenceAdoptions(isOn) {
    this.world.fencesAdoptions = isOn;
  }

  /** One pass over every object. */
  async step() {
    const all = (make) => this.world.api.list(make(undefined, 'any'));
    for (const [make, reconcile] of RECONCILERS) {
      const objects = await all(make);
      const buckets = make === o.garageCluster && objects.length > 0 ? await all(o.garageBucket) : [];
      const world = { ...this.world, buckets, peers: objects };
      await this.each(objects, (object) => reconcile(object, world), reconcile.name);
    }
  }
}
