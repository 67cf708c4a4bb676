// The server's findings, corrected for what a check cannot know: a provisioned bucket's name, and who holds a verb.
import { renderRuling } from '../../messages/render.js';
import { PROTECT_LABEL, UNPROTECT_VERB } from '../../model/names.js';
import type { Named, Resource } from '../../model/objects.js';
import { objectsOf, remedy, type Remedy } from '../../model/remedy.js';
import { bucketTypeOf, policyNameOf } from '../../model/resource-type.js';
import { retainSetting } from '../../policy/advice/keep.js';
import type { Finding } from '../../policy/finding.js';
import type { Ruling } from '../../policy/verdict.js';
import { providerOf } from '../../providers/index.js';
import { traitsOf } from '../../providers/manifests.js';
import { show, type Line } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import { NO_CLUSTER } from './plan.js';
import { UNNAMED } from './provisioned.js';

const VERB_ASSUMED = `  A check cannot ask a cluster, so it assumes that the pipeline does not hold the verb ${UNPROTECT_VERB}.`;
const LIFT_FIRST = remedy(
  'A label counts once it has been applied, so merge it before the change that removes the claim.',
);

const isUnnamed = ({ name }: Named): boolean => name.startsWith(UNNAMED);

function retainFirst({ type }: Named): Remedy {
  const claimType =
    type.role === 'bucket'
      ? providerOf(type)?.types.find((other) => bucketTypeOf(other) === type && other !== type)
      : undefined;
  const boundPath = claimType && traitsOf(claimType).binding?.boundPath.join('.');
  const setting = type.role === 'bucket' ? retainSetting(type) : 'Retain';
  return remedy(
    `To keep the data, set ${setting} before deleting, on the ${type.kind} that the claim's ${boundPath ?? 'status'} names. Changing the class does not reach it. A check cannot see that ${type.kind}, so then merge ${PROTECT_LABEL}: "false" on the claim.`,
  );
}

const byItsClaim = (part: Line[number]): Line[number] =>
  typeof part !== 'string' && isUnnamed(part)
    ? `the ${part.type.kind} of ${showName(part.name.slice(UNNAMED.length))}`
    : part;

/** Undefined if the server's words are true as they are. */
function retained({ about }: Finding, subject: Resource): string | undefined {
  const inferred = about?.items.find(isUnnamed);
  if (inferred) {
    const { policy, idPath = [] } = traitsOf(inferred.type);
    return [
      `${show(subject)} leaves the data of a Retain class in place, unless that said Delete when the claim was made.`,
      `  The ${inferred.type.kind} object goes too. Look at its ${policy ? policyNameOf({ policy }) : 'policy'}, and note its ${idPath.join('.')}, before this is merged.`,
    ].join('\n');
  }
  const bucket = about?.items[0] ?? subject;
  const hasNoId = 'bucketId' in bucket && String(bucket.bucketId).startsWith(UNNAMED);
  if (!hasNoId || bucket.type.role !== 'bucket') return undefined;
  return `${show(subject)} leaves its data in place when it goes, because of ${retainSetting(bucket.type)}.`;
}

export function offlineMessage(ruling: Ruling, subject: Resource): string {
  const { finding } = ruling;
  if (finding.cause === NO_CLUSTER.message) return `${renderRuling(ruling)}\n${VERB_ASSUMED}`;
  const own = finding.reason === 'BucketRetained' ? retained(finding, subject) : undefined;
  if (own !== undefined) return `[BucketRetained] ${own}`;
  const given = finding.remedies ?? [];
  const remedies = given.map((one) => {
    const inferred = objectsOf(one).find(isUnnamed);
    return inferred ? retainFirst(inferred) : one;
  });
  if (remedies.some((one) => !given.includes(one))) remedies.push(LIFT_FIRST);
  return renderRuling({
    ...ruling,
    finding: { ...finding, headline: finding.headline.map(byItsClaim), remedies, endings: [] },
  });
}
