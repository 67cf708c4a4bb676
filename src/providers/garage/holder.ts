// The holder of a Garage bucket: a GarageBucket, or a COSI claim with its Bucket and the shadow that has the count.
import { Holder, type Contents, type Fate } from '../../model/holder.js';
import { bucketIdOf, refKey, type Bucket, type Named, type Usage } from '../../model/objects.js';
import type { BucketType } from '../../model/resource-type.js';
import type { StorageCluster } from '../../model/storage.js';
import { absenceOf } from '../../model/view.js';
import { grantForRetain } from './refusals.js';

export class GarageHolder extends Holder {
  /** Once its COSI Bucket has gone, a shadow is an ordinary bucket. */
  override get recordOf(): Named<BucketType> | undefined {
    const [{ recordOf }, { view }] = [this.object, this.world];
    return recordOf && absenceOf(() => view.get(recordOf), view) !== 'gone' ? recordOf : undefined;
  }

  override get primary(): Bucket {
    const { recordOf } = this.object;
    return (recordOf && this.world.view.get(recordOf)) ?? this.object;
  }

  override get record(): Bucket | undefined {
    return this.recordOf && this.object;
  }

  override get contents(): Contents {
    const parts = [this.object, this.primary];
    if (this.usage || parts.some(({ terminating, report }) => terminating && report.notEmpty)) return 'data';
    // The count is written only at the end of a reconcile that succeeds, and the bucket takes writes meanwhile.
    const isFailing = [...parts, this.record].some((part) => part?.report.failing);
    return isFailing && bucketIdOf(this.object) !== '' ? 'unknown' : 'empty';
  }

  override get fate(): Fate {
    return this.object.report.fenced && !this.keepsData ? 'stranded' : super.fate;
  }

  override get isBlocked(): boolean {
    return this.object.policy === 'Delete' && (this.object.report.notEmpty || this.usage !== undefined);
  }

  override get isReleasable(): boolean {
    return this.keepsData && !this.recordOf;
  }

  /** The operator never releases what was once a shadow. */
  override get needsRelease(): boolean {
    return this.object.recordOf !== undefined;
  }

  /**
   * The operator's credentials go with that namespace, and so does the grant without which it refuses any change of
   * spec, Retain included.
   */
  override get clusterUnreachable(): boolean {
    const [{ cluster, namespace }, { view }] = [this.object, this.world];
    if (!cluster || cluster.namespace === namespace || this.recordOf) return false;
    return absenceOf(() => view.namespace(cluster.namespace), view) !== undefined;
  }

  override get retainNeeds(): Holder['retainNeeds'] {
    return grantForRetain(this.object);
  }

  override get cutOff(): boolean {
    return this.object.report.cutOff || this.primary.report.cutOff;
  }

  /** A restore of Garage's volumes to another cluster gives its buckets the same IDs. */
  override mayShareWith(other: Holder): boolean {
    const { value: ends, stale } = this.world.view.checking(() =>
      [this, other].map((holder) => (holder instanceof GarageHolder ? holder.clusters.at(-1) : undefined)),
    );
    const [own, others] = ends;
    const areApart = own?.standsAlone && others?.standsAlone && own !== others;
    return super.mayShareWith(other) && (!areApart || stale !== undefined) && !this.isOutOfReachOf(other);
  }

  /** This holder's cluster exists, and the other holder names a different one that does not. */
  private isOutOfReachOf({ cluster: named }: Holder): boolean {
    const { view } = this.world;
    const { clusters } = this;
    if (!named || clusters.length === 0 || view.isPartial) return false;
    const own = clusters.flatMap((cluster) => [cluster, cluster.connectsTo ?? []].flat());
    return !own.map(refKey).includes(refKey(named)) && absenceOf(() => view.get(named), view) === 'gone';
  }

  /** Its cluster, then the one which that connects to, and so on. */
  private get clusters(): StorageCluster[] {
    const chain: StorageCluster[] = [];
    let next = this.cluster;
    for (let cluster; next && (cluster = this.world.view.get(next)) && !chain.includes(cluster);) {
      chain.push(cluster);
      next = cluster.connectsTo;
    }
    return chain;
  }
}

export class CosiHolder extends GarageHolder {
  /** Anyone can make an object with a shadow's label and name, but only the operator gives it the ID. */
  override get record(): Bucket | undefined {
    const { bucketId } = this.object;
    if (bucketId === '') return undefined;
    return this.world.view.referrers(this.object, 'bucket').find((shadow) => shadow.bucketId === bucketId);
  }

  override get usage(): Usage | undefined {
    return this.record?.usage;
  }

  override get alias(): string | undefined {
    return this.record?.alias;
  }

  /** Even with Retain the operator has work to do: it releases the shadow. */
  override get isReleasable(): boolean {
    return false;
  }
}
