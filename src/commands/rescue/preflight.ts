// Decides whether a plan can work, by a dry run of each of its writes.
import { ApiError } from '../../cluster/api.js';
import { consult } from '../../inventory/view.js';
import { textAt } from '../../model/json.js';
import { refKey, type Bucket, type Claim } from '../../model/objects.js';
import { deleteCommand, remedy, retainCommand, type Remedy } from '../../model/remedy.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import { bind, conflictWith, progressOf } from './adopt.js';
import {
  lossOf,
  namespaceAbsence,
  namespaceHindrance,
  otherHolder,
  sharingHindrance,
  storageHindrance,
} from './hindrances.js';
import { oldBucket, oldClaim, switchToRetain } from './let-go.js';
import { showPart, type Part, type RescuePlan } from './plan.js';
import {
  ELSEWHERE,
  quoted,
  rescueCommand,
  RescueRefused,
  type Rescuer,
  type RescueSubject,
} from './refusal.js';
import { create, current, patch, storedPart } from './writes.js';

export const lacksRights = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.message.includes('is forbidden: User');

/** The API server's answer, if it was a no. */
function refusalOf(dryRun: Promise<unknown>): Promise<ApiError | undefined> {
  return dryRun.then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof ApiError && ![0, 401, 429].includes(error.status) && !lacksRights(error))
        return error;
      throw error;
    },
  );
}

/** Each check throws RescueRefused. */
export class Preflight {
  constructor(
    private readonly plan: RescuePlan,
    private readonly subject: RescueSubject,
    private readonly rescuer: Rescuer,
  ) {}

  /** Resolves to what could not be checked. `rival` has the claim's name, and will have gone. */
  async all(rival?: Claim): Promise<string[]> {
    const { plan, subject } = this;
    const { api, setting } = this.rescuer;
    // First, because the other refusals advise Retain.
    const old = await this.retain();
    try {
      const notes = await this.holders(old);
      const hindrance = await consult(
        setting.source,
        (view) =>
          storageHindrance(plan.bucket, subject, view, old) ?? namespaceHindrance(plan.bucket, subject, view),
      );
      if (hindrance) throw hindrance;
      if (plan.origin === 'leftover' && (await progressOf(plan, api)) === 'done')
        throw new RescueRefused(`${show(plan.bucket)} has already adopted it. There is nothing to do`);
      const going = [old, rival, await this.claim(old)].filter((object) => object !== undefined);
      for (const part of plan.parts) await this.part(part, going);
      return notes;
    } catch (error) {
      if (error instanceof RescueRefused && old?.policy === 'Delete') this.urgeRetain(error.remedies, old);
      throw error;
    }
  }

  /** The checks that hold whether or not the namespace is there. */
  async apartFromNamespace(): Promise<void> {
    const { plan, subject } = this;
    const old = await this.retain();
    await this.holders(old);
    const { source } = this.rescuer.setting;
    const hindrance = await consult(source, (view) => storageHindrance(plan.bucket, subject, view));
    if (hindrance) throw hindrance;
  }

  /** Resolves to the old bucket, if it is still there. Releasing it takes the same right, so Retain is tried too. */
  private async retain(): Promise<Bucket | undefined> {
    const old = await oldBucket(this.rescuer.api, this.plan);
    if (!old) return undefined;
    const refusal = await refusalOf(switchToRetain(this.rescuer.api, old, true));
    if (refusal && refusal.status !== 404)
      throw await this.refused('it cannot be switched to Retain', refusal, old);
    const loss = lossOf(old, this.plan.adopter);
    if (loss) throw loss;
    return old;
  }

  private urgeRetain(remedies: Remedy[], old: Bucket): void {
    const caution = this.plan.adopter.caution?.(this.plan.bucket, this.rescuer.setting.policy);
    if (!caution && !this.plan.adopter.tooLate) return;
    if (
      !remedies.some(({ run }) =>
        run.some((command) => typeof command === 'object' && command.do === 'retain'),
      )
    )
      remedies.push(
        remedy('Its deletion goes on meanwhile, so switch it to Retain now:', retainCommand(old)),
      );
    if (caution) remedies.push(remedy(caution));
  }

  private async holders(old: Bucket | undefined): Promise<string[]> {
    const { source, policy } = this.rescuer.setting;
    if (old) {
      const shared = await consult(source, (view) => sharingHindrance(old, this.plan, { view, policy }));
      if (shared) throw shared;
      return [];
    }
    const { holder, certain } = await consult(source, (view) => otherHolder(this.plan, view, policy));
    const { bucket } = this.plan.bucket.type.words;
    if (holder?.terminating)
      throw new RescueRefused(
        `${show(holder)} still has that ${bucket}, and is being deleted`,
        remedy('Wait for it to go, or rescue it instead:', rescueCommand(holder)),
      );
    if (holder)
      throw new RescueRefused(
        `${show(holder)} has already adopted that ${bucket}, and two objects must not share one`,
      );
    return certain
      ? []
      : [`You may not list other namespaces, so it is not known whether an object there has this ${bucket}.`];
  }

  /** Checks that no claim but the plan's would have the new bucket. Resolves to the old claim, if that is going. */
  async claim(old?: Bucket): Promise<Claim | undefined> {
    const { plan } = this;
    const { api } = this.rescuer;
    if (!plan.adopter.claimType) return undefined;
    const [former, existing] = [await oldClaim(api, plan), await current(api, plan.bucket)];
    const adopting = existing?.uid === old?.uid ? undefined : existing;
    if (former?.terminating) {
      if (adopting)
        throw new RescueRefused(
          `${show(former)} is being deleted, and takes the new ${show(adopting)} with it. Wait for both to go`,
        );
      if (plan.adopter.releaseAfterMs) await refusalOf(patch(api, former, {}, true));
      return former;
    }
    if (former?.bucket.name === plan.bucket.name && refKey(former) !== refKey(plan.home))
      throw new RescueRefused(
        `${show(former)} is live, and would still name ${show(plan.bucket)}`,
        remedy('Leave out --to, or once the bucket is Retain, delete that claim:', deleteCommand(former)),
      );
    if (adopting) await this.unclaimed(adopting);
    return undefined;
  }

  private async unclaimed(adopting: Bucket): Promise<void> {
    const { bucket, home } = this.plan;
    const holder =
      adopting.adoptedId === bucket.adoptedId && (await current(this.rescuer.api, adopting.claim));
    if (holder && refKey(holder) !== refKey(home))
      throw new RescueRefused(`${show(bucket)} has already adopted it, for ${show(holder)}`);
  }

  /** Tries to create or bind the part, as if the `going` objects had gone. */
  private async part(part: Part, going: (Bucket | Claim)[]): Promise<void> {
    const { plan } = this;
    const { api } = this.rescuer;
    const found = await storedPart(api, part);
    const existing = going.some(({ uid }) => uid === textAt(found, 'metadata', 'uid')) ? undefined : found;
    const conflict = existing && conflictWith(existing, part, plan);
    if (conflict)
      throw new RescueRefused(
        conflict,
        remedy(
          'To re-adopt the data with Retain under another name:',
          rescueCommand(this.subject, ELSEWHERE),
        ),
      );
    const refusal = await refusalOf(existing ? bind(api, part, existing, true) : create(api, part, true));
    if (!refusal || going.some((old) => this.endsWith(old, part, refusal))) return;
    const what = existing ? 'bound to the bucket' : 'created again';
    throw await this.refused(`${showPart(part)} could not be ${what}`, refusal, plan.bucket);
  }

  /** Whether the refusal lasts only while the old object does. */
  private endsWith(old: Bucket | Claim, part: Part, { message, status }: ApiError): boolean {
    if (message.includes('denied the request')) {
      const { duplicateMark } = this.plan.adopter;
      const words = message.replaceAll('"', '').split(/\.?[\s,;:()]+/);
      return duplicateMark !== undefined && message.includes(duplicateMark) && words.includes(refKey(old));
    }
    // These are the last checks that a create meets, so they show that all the others would pass.
    return old.namespace === part.namespace && (status === 409 || message.includes('exceeded quota'));
  }

  private async refused(what: string, { message }: ApiError, bucket: Bucket): Promise<RescueRefused> {
    return new RescueRefused(`${what}: ${quoted(message)}`, ...(await this.remedies(message, bucket)));
  }

  private async remedies(message: string, bucket: Bucket): Promise<Remedy[]> {
    if (message.includes('failed calling webhook'))
      return [
        remedy('That webhook has to answer first. To see what mends it:', { do: 'guard', args: ['doctor'] }),
      ];
    const again = remedy('Then run this again.');
    if (message.includes('custom resource definition is terminating'))
      return [remedy('That CRD goes once all its objects have. Install it again after that.'), again];
    const remedies = this.plan.adopter.remedies?.(message, bucket);
    if (!remedies) return [remedy('Mend that, or ask whoever set that rule to.'), again];
    const home = bucket.cluster?.namespace ?? '';
    const state = await consult(this.rescuer.setting.source, (view) => namespaceAbsence(home, view));
    if (!state) return [...remedies, again];
    return [
      remedy(
        `That cannot be mended while the namespace ${showName(home)} is ${state}. The bucket may hold data. Force its teardown, which leaves a Leftover:`,
        { do: 'force', object: bucket },
      ),
      remedy(
        'Once its cluster is back on the same storage, re-adopt the data with Retain:',
        rescueCommand(this.subject),
      ),
    ];
  }
}
