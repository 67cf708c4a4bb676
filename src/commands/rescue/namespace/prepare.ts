// The plan for a deleted namespace, and the reasons not to begin.
import { basename } from 'node:path';
import { mapLimited } from '../../../cluster/limit.js';
import { consultOrFail } from '../../../inventory/view.js';
import type { Named } from '../../../model/objects.js';
import { remedy, type Remedy } from '../../../model/remedy.js';
import { show } from '../../../text/line.js';
import { printable } from '../../../text/printable.js';
import { saveNamespace, savePlan } from '../file.js';
import type { Wishes } from '../find.js';
import { storageGoing, storageHindrance } from '../hindrances.js';
import type { Rescue } from '../outline.js';
import { showPart, type RescuePlan } from '../plan.js';
import { Preflight } from '../preflight.js';
import { LIST_LEFTOVERS, RescueRefused, type Rescuer } from '../refusal.js';
import { createNamespace, deletedNamespace, type DeletedNamespace } from './deletion.js';
import { rivalOf } from './rival.js';
import { protectedParts } from './see-off.js';
import { NamespaceSteps, subjectOf } from './steps.js';
import { NamespaceSurvey } from './survey.js';

const STATES = { terminating: 'is being deleted', gone: 'has gone', live: 'exists again' };
const LOSSES = 'It cannot bring back:';

export async function prepareNamespace(
  target: Named,
  rescuer: Rescuer,
  { folder = '.', to }: Wishes,
): Promise<Rescue> {
  if (to)
    throw new RescueRefused(
      'a namespace comes back under its own name. Leave out --to, or move one bucket at a time',
    );
  const { api, setting } = rescuer;
  const namespace = await deletedNamespace(target, api, folder);
  const survey = new NamespaceSurvey(namespace, rescuer);
  await survey.addAll(folder);
  await checkWorthDoing(namespace, survey, rescuer);

  const { plans, losses } = survey;
  const lines = await mapLimited(plans, (plan) => describe(plan, namespace, rescuer));
  const protections = await mapLimited(plans, (plan) => protectedParts(plan, rescuer));
  const steps = new NamespaceSteps(namespace, survey);
  const distinct = (say: (plan: RescuePlan) => string | undefined): string[] => [
    ...new Set(plans.flatMap((plan) => say(plan) ?? [])),
  ];
  const files = distinct(({ file }) => file);
  const savesFiles = namespace.state === 'terminating' || files.length > 0;
  return {
    title: `Rescuing ${show(target)}, which ${STATES[namespace.state]}`,
    costs: distinct(({ adopter, bucket, home }) => adopter.cost?.(bucket, home.manifest)),
    steps: steps.list(plans.filter((_, index) => protections[index]?.length)),
    lists: [
      { title: 'The buckets:', items: lines.flat() },
      { title: LOSSES, items: [...losses] },
    ],
    cautions: distinct(({ adopter, bucket }) => adopter.caution?.(bucket, setting.policy)),
    manifests: [namespace.manifest, ...plans.flatMap(({ parts }) => parts.map(({ manifest }) => manifest))],
    files: savesFiles ? [namespace.file, ...files] : [],
    save() {
      for (const plan of plans) savePlan(plan, api.server);
      if (savesFiles)
        saveNamespace(
          namespace.file,
          { ...namespace, files: files.map((file) => basename(file)) },
          api.server,
        );
    },
    byHand: [],
    rescued: steps.rescued,
  };
}

async function checkWorthDoing(
  namespace: DeletedNamespace,
  { plans, losses }: NamespaceSurvey,
  { api, setting }: Rescuer,
): Promise<void> {
  const hindrance = await consultOrFail(setting.source, (view) => {
    const hindrances = plans.map(({ bucket }) => storageHindrance(bucket, namespace, view));
    // A bucket that is still there can at least be retained.
    const isFutile = hindrances.every(Boolean) && !plans.some(({ origin }) => origin === 'object');
    return storageGoing(namespace, plans, view) ?? (isFutile ? hindrances[0] : undefined);
  });
  if (hindrance) throw hindrance;
  if (plans.length === 0 && namespace.state !== 'terminating') {
    const why = namespace.state === 'live' ? 'it is not being deleted' : 'it was not found';
    throw new RescueRefused(
      `${why}, and no bucket that went with it is waiting to come back`,
      LIST_LEFTOVERS,
      ...(namespace.history.length > 0 ? [remedy(LOSSES), ...losses] : []),
    );
  }
  if (namespace.state !== 'live') await createNamespace(namespace, api, true);
}

/** Its line in the plan, and what would stop it. A create cannot be tried until the namespace is back. */
async function describe(plan: RescuePlan, { state }: DeletedNamespace, rescuer: Rescuer): Promise<Remedy[]> {
  const { bucket, home, old } = plan;
  const was = old && old.type !== bucket.type ? `, in place of ${show(old)}` : '';
  const lines = [
    remedy(`${showPart(home)}${was} (${bucket.type.words.bucket} ${printable(bucket.adoptedId)})`),
  ];
  const rival = state === 'live' ? await rivalOf(plan, rescuer.api) : undefined;
  if (rival)
    lines.push(
      remedy(
        `  It replaces the ${show(rival)} that is there now, whose own bucket is retained. If that claim is protected, its deletion is approved in your name.`,
      ),
    );
  try {
    await new Preflight(plan, subjectOf(plan), rescuer).apartFromNamespace();
    return lines;
  } catch (error) {
    if (!(error instanceof RescueRefused)) throw error;
    return [...lines, remedy(`  It will be held up: ${error.message}`), ...error.remedies];
  }
}
