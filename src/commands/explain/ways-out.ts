// What holds a terminating object, and the ways out that would work now.
import type { KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { objectKey, type Resource } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import { saveDataRemedies } from '../../policy/advice/storage.js';
import { show } from '../../text/line.js';
import { quoteError } from '../../text/quote.js';
import type { Connection } from '../connection.js';
import { diagnoseAll, firstCommands, hasDiagnosis, type Diagnosis } from '../diagnose/diagnosis.js';
import { diagnosticsOf, readerOf } from '../diagnose/providers.js';
import type { TreeNode } from './chain.js';
import { otherHolders } from './other-holders.js';
import type { Advice } from './advice.js';

/** How many objects of a tree get advice of their own. */
export const ADVISED = 3;

const URGENCY = ['Blocked', 'Stalled', 'Held', 'Pending', 'Releasing', 'Live'];
const COPY_FIRST = '# First copy the data elsewhere, as its storage is being deleted. Then:';

/** The most urgent few, and a few claims. What is still live counts only if nothing else holds the root. */
function holdersIn(nodes: TreeNode[]): TreeNode[] {
  const all = nodes.filter(({ object }) => hasDiagnosis(object.type) && guardedFinalizers(object).length > 0);
  const terminating = all.filter(({ object }) => object.terminating);
  // The way out of a controller's own record is its bucket's, and needs saying only once.
  const holders =
    terminating.length > 0 ? terminating : all.filter(({ assessment }) => assessment && !assessment.recordOf);
  const urgency = ({ assessment }: TreeNode): number => URGENCY.indexOf(assessment?.state ?? '');
  return [
    ...holders
      .filter(({ assessment }) => assessment)
      .sort((a, b) => urgency(a) - urgency(b))
      .slice(0, ADVISED),
    ...holders.filter(({ assessment }) => !assessment).slice(0, ADVISED),
  ];
}

/** What its controller has said. */
async function evidenceOn({ object, state }: Diagnosis, api: KubeApi): Promise<Remedy[]> {
  const error = 'report' in object && state !== 'Held' ? object.report.lastError : '';
  const elsewhere =
    object.role === 'bucket' && object.terminating
      ? await diagnosticsOf(object.type)?.evidence?.(object, state === 'Blocked', readerOf(api))
      : [];
  return [...(error ? [remedy(`The operator says: ${quoteError(error)}`)] : []), ...(elsewhere ?? [])];
}

export async function waysOutOf(root: Resource, nodes: TreeNode[], connection: Connection): Promise<Advice> {
  const holders = holdersIn(nodes);
  const objects = holders.map(({ object }) => object);
  const others = root.role === 'namespace' ? await otherHolders(root, connection.api) : [];
  const diagnoses = await diagnoseAll(objects.length + others.length > 0 ? objects : [root], connection);
  const advised = new Set(objects.map(objectKey));
  const sections = await mapLimited(diagnoses, async (diagnosis) => {
    const { object, state, remedies, waitsFor } = diagnosis;
    const own = waitsFor && advised.has(objectKey(waitsFor)) ? remedies.slice(0, 1) : remedies;
    const title =
      objects.length > 0 || state === 'Failed'
        ? `${show(object)} is ${state}:`
        : 'No guarded object holds it.';
    return { title, remedies: [...(await evidenceOn(diagnosis, connection.api)), ...own] };
  });
  const storageGoing = holders[0]?.assessment?.storageGoing;
  const next = diagnoses[0]?.next ?? firstCommands(others[0]?.remedies ?? []);
  // Where the volumes are going, the first commands are those that save them.
  const mustCopy =
    storageGoing && firstCommands(saveDataRemedies(storageGoing)).length === 0 && next.length > 0;
  return { sections: [...sections, ...others], next: mustCopy ? [COPY_FIRST, ...next] : next };
}
