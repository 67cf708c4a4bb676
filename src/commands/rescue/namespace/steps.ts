// The steps that undo a deleted namespace: those of each bucket's own rescue, around creating the namespace again.
import { mapLimited } from '../../../cluster/limit.js';
import { UserError } from '../../../model/errors.js';
import type { Named, Resource } from '../../../model/objects.js';
import { remedy } from '../../../model/remedy.js';
import { show } from '../../../text/line.js';
import { count } from '../../../text/printable.js';
import { adopt, progressOf } from '../adopt.js';
import { oldBucket, retain, untilGone, type RescueRun } from '../let-go.js';
import { rescuedBy, type Rescued, type RescueStep } from '../outline.js';
import { showPart, type RescuePlan } from '../plan.js';
import { Preflight } from '../preflight.js';
import { quoted, RescueRefused } from '../refusal.js';
import { current } from '../writes.js';
import { createNamespace, type DeletedNamespace } from './deletion.js';
import { removeRival, rivalOf } from './rival.js';
import { afresh, approveIfProtected, explainRemedy, releaseOrphanedKeys, seeOff } from './see-off.js';
import type { NamespaceSurvey } from './survey.js';

/** How long a controller gets to finish a key by itself. */
const KEYS_MS = 10_000;

/** The name by which that one bucket can be rescued. */
export const subjectOf = ({ oldClaim, old, bucket }: RescuePlan): Named => oldClaim ?? old ?? bucket;

/** A bucket that fails leaves the others to go on. */
export class NamespaceSteps {
  readonly rescued: Rescued[] = [];
  private readonly failures = new Map<RescuePlan, UserError>();

  constructor(
    private readonly namespace: DeletedNamespace,
    private readonly survey: NamespaceSurvey,
  ) {}

  /** `protectedPlans` are those whose old objects cannot go unless that is approved. */
  list(protectedPlans: RescuePlan[]): RescueStep[] {
    const { state } = this.namespace;
    const { plans } = this.survey;
    const hasOld = plans.some(({ old }) => old);
    const steps: (RescueStep | false)[] = [
      hasOld && {
        say: 'Switch each bucket to Retain, which cannot be switched back',
        carryOut: (run) => this.each(plans, (plan) => retain(plan, run), run),
      },
      protectedPlans.length > 0 && {
        say: 'Approve, in your name, the deletion of the protected objects. The new ones are protected again',
        carryOut: (run) => this.each(protectedPlans, (plan) => approveIfProtected(plan, run), run),
      },
      hasOld && {
        say: 'Wait for the old objects to go. Delete or release those that would stay',
        carryOut: (run) => this.seeAllOff({ ...run, waitingSince: Date.now() }),
      },
      state === 'terminating' && {
        say: 'Wait for the namespace to go',
        carryOut: (run) => this.untilNamespaceGone(run),
      },
      state !== 'live' && { say: 'Create the namespace again', carryOut: (run) => this.create(run) },
      {
        say: 'Re-adopt each bucket under its old name. An object that a pipeline has created first is bound to the bucket, or else retained and replaced',
        carryOut: (run) => this.adoptAll(afresh(run)),
      },
    ];
    return steps.filter((step) => step !== false);
  }

  private async each(
    plans: RescuePlan[],
    step: (plan: RescuePlan) => Promise<void>,
    { tell }: RescueRun,
  ): Promise<void> {
    const going = plans.filter((plan) => !this.failures.has(plan));
    await mapLimited(going, (plan) =>
      step(plan).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        this.failures.set(plan, error);
        tell(`${showPart(plan.home)} is held up: ${quoted(error.message)}`);
      }),
    );
  }

  private async seeAllOff(run: RescueRun): Promise<void> {
    await this.each(this.survey.plans, (plan) => seeOff(plan, run), run);
    if (this.namespace.state !== 'terminating') return;
    // A bucket that has not gone holds the namespace, so there is no use in waiting for that.
    for (const plan of this.failures.keys()) if (await oldBucket(run.api, plan)) throw this.heldUp();
  }

  private async untilNamespaceGone(run: RescueRun): Promise<void> {
    const { namespace } = this;
    let nextLook = Date.now() + Math.min(KEYS_MS, run.timeoutMs / 2);
    const read = async (): Promise<Resource | undefined> => {
      const found = await current(run.api, namespace);
      if (!found?.terminating) return undefined;
      if (Date.now() > nextLook) {
        await releaseOrphanedKeys(namespace.name, run);
        nextLook = Date.now() + KEYS_MS;
      }
      return found;
    };
    await untilGone(read, (found) => [explainRemedy(found)], run);
  }

  private async create({ api, tell }: RescueRun): Promise<void> {
    const isOurs = await createNamespace(this.namespace, api);
    tell(isOurs ? `Created ${show(this.namespace)}.` : `${show(this.namespace)} had already been created.`);
  }

  private async adoptAll(run: RescueRun): Promise<void> {
    const { plans } = this.survey;
    await this.survey.addLeftovers();
    const finish = async (plan: RescuePlan): Promise<void> => {
      if ((await progressOf(plan, run.api)) !== 'done') await readopt(plan, run);
      this.rescued.push(await rescuedBy(plan, run));
      run.tell(`${this.rescued.length} of ${plans.length} done.`);
    };
    await this.each(plans, finish, run);
    if (this.failures.size > 0) throw this.heldUp();
  }

  private heldUp(): RescueRefused {
    return new RescueRefused(
      `${this.failures.size} of ${count(this.survey.plans.length, 'bucket')} could not be brought back yet`,
      ...[...this.failures].flatMap(([{ home }, error]) => [
        remedy(`${showPart(home)}: ${quoted(error.message)}.`),
        ...(error instanceof RescueRefused ? error.remedies : []),
      ]),
    );
  }
}

async function readopt(plan: RescuePlan, run: RescueRun): Promise<void> {
  await new Preflight(plan, subjectOf(plan), run).all(await rivalOf(plan, run.api));
  for (const part of plan.parts) {
    // As late as can be, so that the pipeline has no time to create it once more.
    const rival = part === plan.home && (await rivalOf(plan, run.api));
    if (rival) await removeRival(rival, plan, run);
    await adopt(part, plan, run);
  }
}
