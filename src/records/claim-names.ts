// The claims of buckets that do not name theirs. A claim goes within moments of its bucket, and its watch may be first.
import { holderBehind, withClaim } from '../model/holder.js';
import type { Bucket, Resource } from '../model/objects.js';
import type { World } from '../model/view.js';
import { RecentMap } from './recent-map.js';

const REMEMBERED = 5000;

export class ClaimNames {
  /** By the bucket's UID. */
  private readonly deleted = new RecentMap<Bucket['claim']>(REMEMBERED);

  constructor(private readonly world: World) {}

  /** Give it every version that a watch brings. A bucket comes back with its claim. */
  complete(object: Resource): Resource {
    const bucket = object.role === 'claim' && object.terminating && holderBehind(object, this.world)?.object;
    if (bucket && !bucket.claim) this.deleted.set(bucket.uid, withClaim(bucket, this.world).claim);
    if (object.role !== 'bucket') return object;
    const claim = this.deleted.get(object.uid);
    return claim ? { ...object, claim } : withClaim(object, this.world);
  }
}
