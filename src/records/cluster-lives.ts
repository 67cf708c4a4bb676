// From which resourceVersion to which each storage cluster existed. A name does not tell: clusters get created again.
import { objectKey, revisionOf, type Named } from '../model/objects.js';
import type { StorageCluster } from '../model/storage.js';
import { RecentMap } from './recent-map.js';

interface Life {
  from: number;
  /** Undefined if its end was missed. */
  to: number | undefined;
}

const REMEMBERED = 2000;

export class ClusterLives {
  private readonly present = new Map<string, Life>();
  private readonly past = new RecentMap<Life[]>(REMEMBERED);

  /** `isNew`: it was not in the first list. */
  began(cluster: StorageCluster, isNew: boolean): void {
    this.present.set(objectKey(cluster), { from: isNew ? revisionOf(cluster) : 0, to: Infinity });
  }

  ended(cluster: StorageCluster, to: number | undefined): void {
    const key = objectKey(cluster);
    const life = { from: this.present.get(key)?.from ?? 0, to };
    this.past.set(key, [...(this.past.get(key) ?? []).slice(-3), life]);
    this.present.delete(key);
  }

  /** After a restore of etcd, the resourceVersions from before it mean nothing. */
  startAgain(): void {
    this.past.clear();
    for (const life of this.present.values()) life.from = 0;
  }

  /**
   * Whether the cluster that a bucket's deletion began under had gone when the bucket was released. One that began
   * under none goes by the cluster that came since. Undefined if the order was not seen.
   */
  wasGone(cluster: Named, began: number, released: number | undefined): boolean | undefined {
    const key = objectKey(cluster);
    const lives = [...(this.past.get(key) ?? []), this.present.get(key) ?? []].flat();
    const lastBefore = (revision: number): Life | undefined => lives.findLast(({ from }) => from <= revision);
    const first = lastBefore(began);
    const own = first && (first.to ?? Infinity) >= began ? first : lastBefore(released ?? Infinity);
    if (!own || own.to === Infinity) return !own;
    return own.to === undefined || released === undefined ? undefined : own.to < released;
  }
}
