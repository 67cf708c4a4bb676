// What went, or is going, with a namespace: the buckets that can come back, and what cannot.
import { mapLimited } from '../../../cluster/limit.js';
import { dependentsOf } from '../../../impact/cascade.js';
import { consultOrFail } from '../../../inventory/view.js';
import { bucketKeyOf } from '../../../model/bucket-key.js';
import { bucketOfClaim } from '../../../model/holder.js';
import { textAt, type Json } from '../../../model/json.js';
import { homeNamespace, type Bucket, type Resource } from '../../../model/objects.js';
import { isCovered } from '../../../model/relations.js';
import { remedy, retainCommand, type Remedy } from '../../../model/remedy.js';
import type { World } from '../../../model/view.js';
import { adopterOf } from '../../../providers/index.js';
import { nameIn, type EntrySpec } from '../../../records/history/entry.js';
import { namespaceOf, type Leftover } from '../../../records/leftover.js';
import { listLeftovers } from '../../../records/list.js';
import { bucketKeyIn } from '../../../records/subject.js';
import { show } from '../../../text/line.js';
import { printable, showName } from '../../../text/printable.js';
import { progressOf } from '../adopt.js';
import { fileFor, savedPlans } from '../file.js';
import { checkedSaved } from '../find.js';
import { lossOf } from '../hindrances.js';
import { choices, isReleased } from '../leftovers.js';
import { showPart, type RescuePlan } from '../plan.js';
import { ELSEWHERE, RescueRefused, type Rescuer } from '../refusal.js';
import { collisionOf, fromLeftover, fromObject, readBucket } from '../sources.js';
import { stored } from '../writes.js';
import { wentWith, type DeletedNamespace } from './deletion.js';

const cannotAdopt = (bucket: Bucket): RescueRefused =>
  new RescueRefused('its API cannot adopt a bucket', remedy('To keep its data:', retainCommand(bucket)));

/** One plan for each bucket and for each name. An object tells more than a saved file, and that more than a Leftover. */
export class NamespaceSurvey {
  readonly plans: RescuePlan[] = [];
  /** What stays behind, and why. */
  readonly losses: Remedy[] = [];

  constructor(
    private readonly namespace: DeletedNamespace,
    private readonly rescuer: Rescuer,
  ) {}

  async addAll(folder: string): Promise<void> {
    const { api, setting } = this.rescuer;
    const { files, history } = this.namespace;
    const destroyed = history.filter(
      ({ outcome, bucketId, keyId }) => outcome === 'Destroyed' && bucketId && !keyId,
    );
    const saved = savedPlans(folder, api.server, (file) => files.includes(file)).filter(
      ({ old }) => !destroyed.some(({ object }) => object.uid === old?.uid),
    );
    const { buckets, others } = await consultOrFail(setting.source, (view) =>
      this.objectsIn({ view, policy: setting.policy }),
    );
    const found = await mapLimited(buckets, (bucket) => this.planFor(bucket, saved, folder));
    for (const plan of found) if (plan?.origin !== 'collision') this.add(plan);
    for (const plan of saved.filter((one) => this.isNew(one)))
      this.add(await this.unlessRefused(showPart(plan.home), checkedSaved(plan, this.rescuer)));
    const earlier = await this.addLeftovers();
    for (const plan of found) this.add(plan);
    this.noteLosses(destroyed, earlier, others);
  }

  /**
   * The guard writes a record a moment after its object has gone, so this is worth repeating.
   * Resolves to the namespace's other Released records.
   */
  async addLeftovers(): Promise<Leftover[]> {
    const { api } = this.rescuer;
    const others: Leftover[] = [];
    for (const leftover of (await listLeftovers(api)) ?? []) {
      if (namespaceOf(leftover) !== this.namespace.name || leftover.spec.keyId || this.has(leftover))
        continue;
      if (!wentWith(this.namespace, leftover)) {
        if (isReleased(leftover)) others.push(leftover);
        continue;
      }
      const label = `Leftover ${showName(leftover.name)}`;
      const plan = await this.unlessRefused(label, fromLeftover(leftover, api));
      if (!plan) continue;
      if (!isReleased(leftover) && (await progressOf(plan, api)) === 'none')
        this.losses.push(remedy(`${showPart(plan.home)}: another object has adopted its bucket.`));
      else if (!this.add(plan)) others.push(leftover);
    }
    return others;
  }

  private has(leftover: Leftover): boolean {
    const key = bucketKeyIn(leftover);
    return this.plans.some(({ bucket }) => bucketKeyOf(bucket) === key);
  }

  private isNew({ bucket, home }: RescuePlan): boolean {
    const [key, name] = [bucketKeyOf(bucket), showPart(home)];
    return !this.plans.some((plan) => bucketKeyOf(plan.bucket) === key || showPart(plan.home) === name);
  }

  private add(plan: RescuePlan | undefined): boolean {
    return plan !== undefined && this.isNew(plan) && this.plans.push(plan) > 0;
  }

  private objectsIn(world: World): { buckets: Bucket[]; others: Resource[] } {
    const [{ view }, { name }] = [world, this.namespace];
    const root = view.namespace(name);
    const going = root?.terminating ? dependentsOf(root, world).map(({ object }) => object) : [];
    const own = view.types
      .flatMap((type) => (type.role === 'bucket' ? view.list(type, type.namespaced ? name : undefined) : []))
      .filter((bucket) => homeNamespace(bucket) === name && !bucket.recordOf && isCovered(bucket, world));
    const claimed = going.flatMap((one) => (one.role === 'claim' ? (bucketOfClaim(one, view) ?? []) : []));
    return {
      buckets: [...new Set([...own, ...claimed])],
      others: going.filter(
        ({ role, namespace }) => namespace === name && role !== 'bucket' && role !== 'claim',
      ),
    };
  }

  private async planFor(found: Bucket, saved: RescuePlan[], folder: string): Promise<RescuePlan | undefined> {
    const [adopter, object] = [adopterOf(found.type), await stored(this.rescuer.api, found)];
    if (!object) return undefined;
    const bucket = await readBucket(found.type, object, this.rescuer);
    const collidingId = adopter && this.namespace.state === 'live' && collisionOf(bucket, adopter);
    if (collidingId) return fromObject(bucket, object, adopter, this.rescuer, collidingId);
    if (!(await this.isTaken(bucket, object))) return undefined;
    const loss = adopter ? lossOf(bucket, adopter) : cannotAdopt(bucket);
    if (loss) this.lose(show(bucket), loss);
    if (loss !== undefined || !adopter) return undefined;
    const earlier = saved.find(({ old }) => old?.uid === bucket.uid);
    return (
      earlier ?? {
        ...(await fromObject(bucket, object, adopter, this.rescuer)),
        file: fileFor(bucket, folder),
      }
    );
  }

  /** A cluster-scoped object outlives the namespace. It may also have been made for a claim that is yet to come. */
  private async isTaken({ claim, terminating }: Bucket, object: Json): Promise<boolean> {
    const { state, until, deletedEarlier } = this.namespace;
    if (!claim) return state === 'terminating';
    const present = await stored(this.rescuer.api, claim);
    if (state === 'terminating' && present) return true;
    // It was retained on purpose when its claim was deleted.
    if (!terminating && deletedEarlier.includes(claim.uid)) return false;
    const isOlder = Date.parse(textAt(object, 'metadata', 'creationTimestamp')) < until;
    return isOlder && (terminating || claim.uid !== '') && textAt(present, 'metadata', 'uid') !== claim.uid;
  }

  private async unlessRefused(label: string, planning: Promise<RescuePlan>): Promise<RescuePlan | undefined> {
    try {
      return await planning;
    } catch (error) {
      if (!(error instanceof RescueRefused)) throw error;
      this.lose(label, error);
      return undefined;
    }
  }

  private lose(label: string, { message, remedies }: RescueRefused): void {
    this.losses.push(remedy(`${label}: ${message}`), ...remedies);
  }

  private noteLosses(destroyed: EntrySpec[], earlier: Leftover[], going: Resource[]): void {
    const { history, isKnown } = this.namespace;
    const named = ({ object, claim }: EntrySpec): string =>
      printable(nameIn(object) + (claim ? ` of the claim ${claim.name}` : ''));
    const list = (names: string[], say: string): Remedy[] =>
      names.length > 0 ? [remedy(`${[...new Set(names)].join(', ')}: ${say}`)] : [];
    const keys = history.filter(({ keyId, bucketId }) => keyId ?? !bucketId).filter(({ outcome }) => outcome);
    this.losses.push(
      ...list(destroyed.map(named), 'destroyed already. Only a backup brings that data back.'),
      ...list(
        [...going.map((object) => show(object)), ...keys.map(named)],
        'apply the manifests again. A key comes back with new credentials.',
      ),
      ...(isKnown ? [] : [remedy("The namespace's own labels and annotations, which were not recorded.")]),
      remedy(
        'Everything else that was in the namespace: workloads, Secrets, keys, volumes and role bindings.',
      ),
    );
    if (earlier.length === 0) return;
    const why = 'Data that was left behind there at another time stays as it is. To re-adopt that too:';
    this.losses.push(remedy(why), ...choices(earlier, ELSEWHERE));
  }
}
