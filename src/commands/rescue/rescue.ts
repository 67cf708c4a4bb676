// The rescue of whatever was named, and the steps for one bucket.
import { refKey } from '../../model/objects.js';
import { kubectlCommand, remedy } from '../../model/remedy.js';
import { show } from '../../text/line.js';
import { adopterOf } from '../../providers/index.js';
import { printable } from '../../text/printable.js';
import { adopt } from './adopt.js';
import { savePlan } from './file.js';
import { findPlan, type Wishes } from './find.js';
import { letGo, retain } from './let-go.js';
import { prepareNamespace } from './namespace/prepare.js';
import { rescuedBy, type Rescue, type Rescued, type RescueStep } from './outline.js';
import { showPart, type Part, type RescuePlan } from './plan.js';
import { lacksRights, Preflight } from './preflight.js';
import { quoted, RescueForbidden, type Rescuer, type RescueSubject } from './refusal.js';

/** Changes nothing. Throws RescueRefused if the rescue would not work. */
export async function prepareRescue(
  subject: RescueSubject,
  rescuer: Rescuer,
  wishes: Wishes,
): Promise<Rescue> {
  let adopter = 'type' in subject ? adopterOf(subject.type) : undefined;
  try {
    if ('type' in subject && subject.type.role === 'namespace')
      return await prepareNamespace(subject, rescuer, wishes);
    const plan = await findPlan(subject, rescuer, wishes);
    adopter = plan.adopter;
    const preflight = new Preflight(plan, subject, rescuer);
    plan.notes.push(...(await preflight.all()));
    return rescueOf(plan, preflight, rescuer);
  } catch (error) {
    // One object's own rights need no advice. A claim's rescue also takes rights that a tenant would not guess.
    throw lacksRights(error) && (!adopter || adopter.claimType) ? forbidden(error) : error;
  }
}

function forbidden({ message }: Error): RescueForbidden {
  return new RescueForbidden(
    quoted(message),
    remedy(
      'Nothing was changed. Ask a cluster admin to run this soon: the data is kept only once the bucket is Retain.',
    ),
  );
}

function rescueOf(plan: RescuePlan, preflight: Preflight, { api, setting }: Rescuer): Rescue {
  const { adopter, bucket, old, file, parts } = plan;
  const { words } = bucket.type;
  const rescued: Rescued[] = [];
  const steps = parts.map((part, index): RescueStep => ({
    say: adoptionOf(part, index, plan),
    async carryOut(run) {
      // A new bucket is locked to its claim's name, so this is the last moment to pick another.
      if (index === 0) await preflight.claim();
      await adopt(part, plan, run);
      if (part === plan.home) rescued.push(await rescuedBy(plan, run));
    },
  }));
  const release = adopter.releaseAfterMs ? `, and release it if ${words.operator} does not` : '';
  if (old || plan.oldClaim)
    steps.unshift({ say: `Wait for it to go${release}`, carryOut: (run) => letGo(plan, run) });
  if (old)
    steps.unshift({
      say: 'Switch it to Retain, which cannot be switched back',
      carryOut: (run) => retain(plan, run),
    });
  const byHand = remedy(
    'Failing that, once the old object is Retain and has gone (the next server-side apply then needs --force-conflicts):',
    kubectlCommand('create', '-f', file ?? ''),
  );
  return {
    title: `${plan.origin === 'file' ? 'Finishing the rescue of' : 'Rescuing'} ${show(old ?? bucket)} (${words.bucket} ${printable(bucket.adoptedId)})`,
    costs: [adopter.cost?.(bucket, plan.home.manifest) ?? []].flat(),
    steps,
    lists: [{ title: 'Note:', items: plan.notes.map((note) => remedy(printable(note))) }],
    cautions: [adopter.caution?.(bucket, setting.policy) ?? []].flat(),
    manifests: parts.map(({ manifest }) => manifest),
    files: file ? [file] : [],
    save: () => savePlan(plan, api.server),
    // kubectl would create a second manifest without waiting for the first.
    byHand: file && parts.length === 1 ? [byHand] : [],
    rescued,
  };
}

function adoptionOf(part: Part, index: number, { origin, old, bucket }: RescuePlan): string {
  const { words } = bucket.type;
  if (origin === 'collision') return `Bind it to the ${words.bucket} that has its alias, with Retain`;
  if (index > 0) return `Once that is ready, create ${showPart(part)} for it`;
  if (!part.type) return `Create ${showPart(part)}`;
  const isSame = old?.type === part.type && refKey(old) === refKey(part);
  return `Create ${isSame ? 'it again' : showPart(part)} on the same ${words.bucket}, with Retain`;
}
