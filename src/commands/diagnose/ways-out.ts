// What holds a terminating object, and the ways out that would work now.
import type { KubeApi } from '../../cluster/api.js';
import type { Terminating } from '../../impact/terminating.js';
import { objectKey, type Resource } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { showCommand, type Remedy } from '../../model/remedy.js';
import { withContext } from '../../policy/evaluate.js';
import type { Context, Setting } from '../../policy/request.js';
import { GARAGE_BUCKET } from '../../providers/garage/resources.js';
import { show } from '../../text/line.js';
import { rescueObstacle } from '../rescue/obstacles.js';
import { adviceFor, ADVISED, firstCommands, type Advice, type Section } from './advice.js';
import { guardedIn, type TreeNode } from './chain.js';
import { isV1alpha1 } from './cosi/api.js';
import { failedDelete } from './cosi/events.js';
import { isStuckClaim, stuckClaim, stuckGuarded } from './cosi/stuck.js';
import { deadWebhookOn, reviveRemedies } from './dead-webhooks.js';
import { otherHolders } from './other-holders.js';
import { quoteError } from './quote.js';
import { retainObstacles, type RetainObstacle } from './retain-trial.js';

const URGENCY = ['Blocked', 'Stalled', 'Held', 'Pending', 'Releasing', 'Live'];

function holdersIn(nodes: TreeNode[]): Terminating[] {
  return (
    guardedIn(nodes)
      // A shadow's way out is its Bucket's, and needs saying only once.
      .filter(
        ({ object, assessment }) =>
          guardedFinalizers(object).length > 0 && (object.terminating || !assessment.recordOf),
      )
      // A sidecar deletes a bucket's accesses by itself, and a live Bucket is advised on with its claim.
      .filter(({ object }) => object.terminating || !isV1alpha1(object.type))
      .sort((a, b) => URGENCY.indexOf(a.assessment.state) - URGENCY.indexOf(b.assessment.state))
      .slice(0, ADVISED)
  );
}

/** A claim whose Bucket has a section of its own needs only to point there. */
function claimSections(nodes: TreeNode[], holders: Terminating[], context: Context): Section[] {
  return nodes
    .map(({ object }) => object)
    .filter((object) => isStuckClaim(object, context))
    .slice(0, ADVISED)
    .map((claim) => {
      const { state, remedies } = stuckClaim(claim, context);
      const isAdvised = holders.some(({ object }) => objectKey(object) === objectKey(claim.bucket));
      return { title: `${show(claim)} is ${state}:`, remedies: isAdvised ? remedies.slice(0, 1) : remedies };
    });
}

export async function waysOutOf(
  root: Resource,
  nodes: TreeNode[],
  api: KubeApi,
  setting: Setting,
): Promise<Advice> {
  const holders = holdersIn(nodes);
  const obstacles = await retainObstacles(holders, api, setting);
  const dead = await deadWebhookSection(holders, [...obstacles.values()], api);
  const events = await Promise.all(holders.map((holder) => failedDelete(holder, api)));
  const advised = await withContext(setting, (context) =>
    holders.map((holder, index) => {
      const { object, assessment } = holder;
      const obstacle = obstacles.get(object);
      // The dead webhook has a section of its own.
      const own = obstacle?.cause === 'deadWebhook' ? undefined : obstacle;
      const isOffered = ({ run }: Remedy): boolean =>
        own?.cause !== 'lasting' ||
        !run.some((command) => typeof command === 'object' && command.do === 'retain');
      const stuck = stuckGuarded(object, assessment, context);
      const remedies = (stuck?.remedies ?? adviceFor(object, assessment, context)).filter(isOffered);
      const said = [...lastError(holder), ...(events[index] ?? [])];
      const next = firstCommands(remedies, own);
      return {
        title: `${show(object)} is ${(stuck ?? assessment).state}:`,
        remedies: [...said, ...(own?.remedies ?? []), ...(own?.step ? [ONCE_MENDED] : []), ...remedies],
        next: assessment.storageGoing && next.length > 0 ? [COPY_FIRST, ...next] : next,
      };
    }),
  );
  const claims = await withContext(setting, (context) => claimSections(nodes, holders, context));
  const others = root.role === 'namespace' ? await otherHolders(root, api) : [];
  const sections: Section[] = [...(dead ? [dead] : []), ...advised, ...claims, ...others];
  if (sections.length === 0) sections.push(unguarded(root));

  const isCandidate = !dead && root.type === GARAGE_BUCKET && holders.length === 1 && obstacles.size === 0;
  const canRescue = isCandidate && !(await rescueObstacle(root, { api, setting }));
  const next = (dead ? undefined : advised[0]?.next) ?? firstCommands(sections[0]?.remedies ?? []);
  return { sections, rescuable: canRescue ? root : undefined, next };
}

const COPY_FIRST = '# First copy the data elsewhere, as its storage is being deleted. Then:';
const ONCE_MENDED: Remedy = { say: 'Once that is mended:', run: [] };

async function deadWebhookSection(
  holders: Terminating[],
  obstacles: RetainObstacle[],
  api: KubeApi,
): Promise<Section | undefined> {
  const bucket = holders.find(({ object }) => object.type === GARAGE_BUCKET)?.object;
  const webhook = obstacles.find((o) => o.webhook)?.webhook ?? (bucket && (await deadWebhookOn(api, bucket)));
  if (!webhook) return undefined;
  return {
    title: `The webhook ${webhook} is down, and blocks every way out:`,
    remedies: await reviveRemedies(api, webhook),
  };
}

function unguarded(root: Resource): Section {
  const say =
    'Its own controller, or a finalizer that the guard does not cover, still has to finish. To see which:';
  return {
    title: 'No guarded object holds it.',
    remedies: [{ say, run: [showCommand(root)] }],
  };
}

function lastError({ object: { report }, assessment }: Terminating): Remedy[] {
  if (report.lastError === '' || assessment.state === 'Held') return [];
  return [{ say: `The operator says: ${quoteError(report.lastError)}`, run: [] }];
}
