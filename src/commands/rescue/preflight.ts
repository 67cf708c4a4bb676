// Decides whether a plan can work, by a dry run of each of its writes.
import { ApiError, hasStatus, type KubeApi } from '../../cluster/api.js';
import { consult } from '../../inventory/view.js';
import { spell } from '../../messages/commands.js';
import { GUARD_NAME } from '../../model/names.js';
import type { Bucket } from '../../model/objects.js';
import { retainCommand } from '../../model/remedy.js';
import type { Setting } from '../../policy/request.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import type { ClaimRescue } from './claim.js';
import {
  clusterObstacle,
  namespaceAbsence,
  namespaceObstacle,
  obstacleTo,
  otherHolder,
} from './hindrances.js';
import {
  destinationOf,
  ELSEWHERE,
  quoted,
  rescueCommand,
  RescueRefused,
  type Plan,
  type Subject,
} from './plan.js';
import { conflictWith, Rescue } from './rescue.js';

/** Throws RescueRefused, or resolves to what could not be checked. */
export function preflight(plan: Plan, subject: Subject, api: KubeApi, setting: Setting): Promise<string[]> {
  return new Preflight(plan, subject, new Rescue(api, plan), setting).check();
}

/** The API server's answer, if it was a no. */
function refusalOf(dryRun: Promise<unknown>): Promise<ApiError | undefined> {
  return dryRun.then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof ApiError && ![0, 401, 429].includes(error.status)) return error;
      throw error;
    },
  );
}

function refuseIf(obstacle: string | undefined): void {
  if (obstacle !== undefined) throw new RescueRefused(obstacle);
}

class Preflight {
  private readonly destination: Bucket;

  constructor(
    private readonly plan: Plan,
    private readonly subject: Subject,
    private readonly run: Rescue,
    private readonly setting: Setting,
  ) {
    this.destination = destinationOf(plan);
  }

  async check(): Promise<string[]> {
    const old = await this.run.old();
    // First, because the other refusals advise Retain. A shadow is never switched itself.
    if (old && !old.recordOf) await this.checkRetain(old);
    return this.checkRest(old).catch((error: unknown) => {
      const { caution } = this.plan;
      if (!caution || old?.policy !== 'Delete' || !(error instanceof RescueRefused)) throw error;
      const retain = error.message.includes(spell(retainCommand(old)))
        ? ''
        : `\nIts deletion goes on meanwhile, so switch it to Retain now:\n${spell(retainCommand(old))}`;
      throw new RescueRefused(`${error.message}${retain}\n${caution}`);
    });
  }

  private async checkRest(old: Bucket | undefined): Promise<string[]> {
    const { destination, subject } = this;
    const notes = old ? [] : await this.checkHolders();
    refuseIf(
      await consult(this.setting.source, (view) =>
        old
          ? obstacleTo(old, view, destination)
          : (clusterObstacle(destination, subject, view) ?? namespaceObstacle(destination, subject, view)),
      ),
    );
    if (old?.recordOf) await this.checkRetain(old);
    await this.checkAdoption(old);
    if (this.run.claim) await this.checkClaim(this.run.claim, old);
    return notes;
  }

  private async checkRetain(old: Bucket): Promise<void> {
    const refusal = await refusalOf(this.run.retain(true));
    if (!refusal) return;
    if (refusal.message.includes('is forbidden: User')) throw refusal;
    throw new RescueRefused(`it cannot be switched to Retain: ${await this.withRemedy(refusal, old)}`);
  }

  private async checkHolders(): Promise<string[]> {
    const { holder, certain } = await consult(this.setting.source, (view) =>
      otherHolder(this.destination, view, this.plan.old?.uid),
    );
    const { bucket } = this.destination.type.words;
    if (holder?.terminating)
      throw new RescueRefused(
        `${show(holder)} still has that ${bucket}, and is being deleted. Wait for it to go, or rescue it instead:\n${rescueCommand(holder)}`,
      );
    if (holder)
      throw new RescueRefused(
        `${show(holder)} has already adopted that ${bucket}, and two objects must not share one`,
      );
    return certain
      ? []
      : [`You may not list other namespaces, so it is not known whether an object there has this ${bucket}.`];
  }

  private async checkAdoption(old: Bucket | undefined): Promise<void> {
    const { destination } = this;
    const existing = await this.run.current();
    const isNew = existing && existing.uid !== old?.uid;
    if (isNew) await this.checkExisting(existing);
    const refusal = await refusalOf(isNew ? this.run.bind(existing, true) : this.run.create(true));
    if (refusal && !(old && this.endsWith(old, refusal))) {
      const what = isNew ? 'bound to the bucket' : 'created again';
      throw new RescueRefused(`it could not be ${what}: ${await this.withRemedy(refusal, destination)}`);
    }
  }

  private async checkExisting(existing: Bucket): Promise<void> {
    const { plan, run } = this;
    const conflict = conflictWith(existing, this.destination);
    const remedy = plan.adopter.claims
      ? `Wait for it to go, or create a ${existing.type.kind} of another name by hand. ${existing.type.words.readopt}`
      : `Re-adopt the data with Retain under another name:\n${rescueCommand(this.subject, ELSEWHERE)}`;
    if (conflict) throw new RescueRefused(`${conflict}. ${remedy}`);
    if (plan.origin !== 'leftover' || existing.bucketId !== plan.bucketId) return;
    if (!run.claim || (await run.claim.isDone()))
      throw new RescueRefused(`${show(existing)} has already adopted it. There is nothing to do`);
  }

  private async checkClaim(claim: ClaimRescue, old: Bucket | undefined): Promise<void> {
    const existing = await this.run.current();
    refuseIf(await claim.obstacle(existing?.uid === old?.uid ? undefined : existing));
    const [going, current] = [await claim.old(), await claim.current()];
    const kept = current?.terminating ? undefined : current;
    const refusal =
      (going && (await refusalOf(claim.tryPatch(going)))) ??
      (await refusalOf(kept ? claim.bind(kept, true) : claim.create(true)));
    const passes =
      refusal &&
      going?.namespace === claim.destination.namespace &&
      (refusal.status === 409 || refusal.message.includes('exceeded quota'));
    if (refusal && !passes)
      throw new RescueRefused(
        `${show(claim.destination)} could not be given the bucket: ${await this.withRemedy(refusal, this.destination)}`,
      );
  }

  /** Whether the refusal lasts only while the old object does. */
  private endsWith(old: Bucket, refusal: ApiError): boolean {
    const { message } = refusal;
    if (message.includes('denied the request')) return this.plan.adopter.isDuplicateOf(message, old);
    // These are the last checks that a create meets, so they show that all the others would pass.
    return (
      hasStatus(refusal, 409) ||
      (message.includes('exceeded quota') && old.namespace === this.destination.namespace)
    );
  }

  private async withRemedy({ message }: ApiError, bucket: Bucket): Promise<string> {
    const remedies = this.plan.adopter.remedies(message, bucket);
    const again = 'Then run this again.';
    if (message.includes('failed calling webhook'))
      return `${quoted(message)}\nThat webhook has to answer first. To see what mends it:\n${GUARD_NAME} doctor`;
    if (!remedies) return `${quoted(message)}\nMend that, or ask whoever set that rule to. ${again}`;
    const home = bucket.cluster?.namespace ?? '';
    const state = await consult(this.setting.source, (view) => namespaceAbsence(home, view));
    if (!state)
      return [
        quoted(message),
        ...remedies.flatMap(({ say, run }) => [say, ...run.map((command) => spell(command))]),
        again,
      ].join('\n');
    return [
      quoted(message),
      `That cannot be mended while the namespace ${showName(home)} is ${state}. The bucket may hold data. Force its teardown, which leaves a Leftover:`,
      spell({ do: 'force', object: bucket }),
      'Once its cluster is back on the same storage, re-adopt the data with Retain:',
      rescueCommand(this.subject),
    ].join('\n');
  }
}
