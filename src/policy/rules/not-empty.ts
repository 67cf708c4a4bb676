// Protects against deleting a bucket that holds data, or may. The count lags, so by default this is only advice.
import { policyFor } from '../../impact/home.js';
import type { BucketImpact } from '../../impact/impact.js';
import { and } from '../../model/cel.js';
import type { Holder } from '../../model/holder.js';
import { DELETE_GUIDE } from '../../model/names.js';
import { objectKey, type Resource } from '../../model/objects.js';
import type { Mode } from '../../model/policy.js';
import { guardedFinalizers } from '../../model/relations.js';
import {
  deleteCommand,
  releaseCommand,
  remedy,
  retainCommand,
  type Command,
  type Remedy,
} from '../../model/remedy.js';
import { bucketTypeOf } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { line, listOf, show, type Line } from '../../text/line.js';
import { formatUsage } from '../../text/usage.js';
import { firstFew, strictestOf, type Few } from '../advice/first-few.js';
import { releaseRecordRemedy, retainRemedy } from '../advice/keep.js';
import { notEmptyHeadline, takesCredentials, untilReleased } from '../advice/notices.js';
import { undoEndings, undoEndingsFor } from '../advice/undo.js';
import { ifSetting, LIVE, NOT_BY_CLEANUP } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context, Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

/** An API with no count gives this rule nothing to go by. */
export const isFull = ({ fate, holder, storageLostWith }: BucketImpact): boolean =>
  (fate !== 'kept' || storageLostWith !== undefined) && ['data', 'unknown'].includes(holder.contents);

export const notEmpty: Rule<Delete> = {
  id: 'BucketNotEmpty',
  terms: (type) => ({
    failClosed: and(
      bucketTypeOf(type)?.count !== undefined,
      ifSetting('deniesNonEmpty', LIVE, NOT_BY_CLEANUP),
    ),
  }),
  judge: atTheRoot(({ root, buckets }, { user }, context) => {
    const full = buckets.filter(isFull);
    // Refusing the garbage collector would wedge a cascade that was already allowed at its root.
    const refused = isGarbageCollector(user)
      ? undefined
      : strictestOf(full, (bucket) => refusalOf(bucket, root, context));
    const few = firstFew(refused?.items ?? full, ({ holder }) => holder.recordOf ?? holder.object);
    if (few.items.length === 0) return undefined;
    const itself = few.items.find(({ holder }) => isRoot(holder, root));
    const headline = itself ? notEmptyHeadline(itself.holder.object, itself.holder) : takesDown(root, few);
    const about = itself
      ? undefined
      : { items: few.items.map(({ holder }) => holder.object), more: few.more };
    if (refused) return { ...refusal(headline, few.items, root, context), mode: refused.mode, about };
    return {
      ...warn('BucketNotEmpty', [
        ...headline,
        itself ? context.view.lastKnown(() => whatFollows(itself)) : '',
      ]),
      endings: undoOf(root, full, context),
      about,
    };
  }),
};

const isRoot = ({ object }: Holder, root: Resource): boolean => objectKey(object) === objectKey(root);

function undoOf(root: Resource, full: BucketImpact[], context: Context): Remedy[] | undefined {
  // Nothing brings back storage, and a stranded bucket's object goes at once.
  if (full.some(({ storageLostWith, fate }) => storageLostWith ?? fate === 'stranded')) return undefined;
  if (root.role === 'namespace') return undoEndings(root);
  const isOne = root.role === 'bucket' || root.role === 'claim';
  return isOne && full[0] ? undoEndingsFor(full[0].holder.object, context) : undefined;
}

/** The mode in which a full bucket refuses the delete, or undefined if it only warns. */
function refusalOf({ holder, fate }: BucketImpact, root: Resource, context: Context): Mode | undefined {
  const { nonEmptyDelete, mode } = policyFor(holder.object, context);
  if (nonEmptyDelete !== 'deny' || fate === 'stranded') return undefined;
  // A bucket that can be neither emptied nor retained must at least be deletable.
  return isRoot(holder, root) && holder.clusterUnreachable ? undefined : mode;
}

function whatFollows({ holder, fate, keeper }: BucketImpact): string {
  const { operator, storage } = holder.object.type.words;
  if (fate === 'stranded')
    return ` Even with Delete, ${operator} lets it go and leaves that data in ${storage}.`;
  if (holder.clusterUnreachable) return '';
  const until = untilReleased(holder.object, { recordOf: holder.recordOf, cutOff: holder.cutOff, keeper });
  return ` ${holder.contents === 'data' ? 'It' : 'If so, it'} stays Terminating until ${until}.`;
}

function takesDown(root: Resource, { items, more }: Few<BucketImpact>): Line {
  const names = items.map(({ holder: { object, usage, contents } }) => {
    const uncounted = contents === 'data' ? 'not empty' : 'no current count';
    return line`${object} (${usage ? formatUsage(usage) : uncounted})`;
  });
  const hold = items.some(({ holder }) => holder.contents === 'data') ? 'hold' : 'may hold';
  // The note comes before the list, which is what gets cut if a warning runs long.
  const note = takesCredentials(root) ? ', and the credentials go too' : '';
  return line`${root} takes down buckets that ${hold} data${note}: ${listOf(names, more)}.`;
}

function stakeOf(items: BucketImpact[]): string {
  const { storageLostWith: storage, storageFate } = items.find((item) => item.storageLostWith) ?? {};
  if (!storage) return 'The policy refuses to delete buckets that hold data (nonEmptyDelete: deny).';
  return storageFate === 'kept'
    ? `A ${storage.type.kind} takes its pods and keys with it, even from Retain buckets. The PVCs are kept, but a cluster that is created again refuses them.`
    : `A ${storage.type.kind} takes its storage and keys with it, even from Retain buckets.`;
}

function refusal(headline: Line, items: BucketImpact[], root: Resource, context: Context): Finding {
  const remedies = items.map((item) =>
    isRoot(item.holder, root) ? retainRemedy(item.holder.object) : keepRemedy(item, context),
  );
  if (items.every(({ holder, keeper }) => !holder.cutOff && !keeper)) {
    const isFailing = items.some(({ holder }) => holder.contents === 'unknown');
    const lag = items[0]?.holder.object.type.count?.lag ?? '';
    const first = isFailing ? 'mend what fails its reconcile, ' : '';
    remedies.push(
      remedy(
        `To delete the data: ${first}empty it over S3, as ${DELETE_GUIDE} shows. Then wait for the count to follow, which takes ${lag}.`,
      ),
    );
  }
  return refuse('BucketNotEmpty', headline, stakeOf(items), [...remedies, remedy('Then delete again.')]);
}

function keepRemedy({ holder, storageLostWith }: BucketImpact, context: Context): Remedy {
  const { object, recordOf, primary } = holder;
  const byOwner =
    recordOf && releaseRecordRemedy(recordOf, primary === object ? undefined : primary, context);
  const run = byOwner?.run ?? keepCommands(holder, storageLostWith !== undefined);
  if (!storageLostWith)
    return byOwner ?? remedy(`To keep the data of ${show(object)}, switch it to Retain:`, ...run);
  const then = run.length === 0 ? 'wait for it to go.' : 'release it:';
  return remedy(
    `To keep the data of ${show(object)}, copy it elsewhere over S3, and only then ${then}`,
    ...run,
  );
}

/** `mustGo`: it keeps the delete refused for as long as it exists. */
function keepCommands({ object, needsRelease }: Holder, mustGo: boolean): Command[] {
  const run = object.policy === 'Delete' ? [retainCommand(object)] : [];
  if (mustGo && !object.terminating) run.push(deleteCommand(object));
  const isStuck = needsRelease && (mustGo || object.terminating) && guardedFinalizers(object).length > 0;
  return isStuck ? [...run, releaseCommand(object)] : run;
}
