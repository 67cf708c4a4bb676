// The server's words, corrected for what a check cannot know: a provisioned Bucket's name, and who holds a verb.
import { UNPROTECT_VERB, PROTECT_LABEL } from '../../model/names.js';
import type { Resource } from '../../model/objects.js';
import type { Finding, Remedy } from '../../policy/finding.js';
import { show } from '../../messages/line.js';
import { renderDenial } from '../../messages/render.js';
import type { Outcome } from '../../policy/verdict.js';
import { UNNAMED } from './provisioned.js';

export const NO_CLUSTER = new Error('a check has no cluster to ask');

const VERB_ASSUMED = `  A check cannot ask a cluster, so it assumes that the pipeline does not hold the verb ${UNPROTECT_VERB}.`;
const RETAIN_FIRST: Remedy = {
  say: `To keep the data, set deletionPolicy: Retain before deleting, on the Bucket that the claim's status.bucketName names. Changing the class does not reach it. A check cannot see that Bucket, so then merge ${PROTECT_LABEL}: "false" on the claim.`,
  run: [],
};
const LIFT_FIRST: Remedy = {
  say: 'A label counts once it has been applied, so merge it before the change that removes the claim.',
  run: [],
};

const namesUnknown = ({ run }: Remedy): boolean => run.some((command) => command.includes(UNNAMED));

const byItsClaim = (message: string): string => message.replaceAll(`Bucket ${UNNAMED}`, 'the Bucket of ');

function retained({ about }: Finding, subject: Resource, message: string): string {
  if (about?.items.some(({ name }) => name.startsWith(UNNAMED))) {
    return [
      `[BucketRetained] ${show(subject)} leaves the data of a Retain class in place, unless that said Delete when the claim was made.`,
      '  COSI deletes the Bucket object too. Look at its deletionPolicy, and note its status.bucketID, before this is merged.',
    ].join('\n');
  }
  return message.includes(UNNAMED)
    ? `[BucketRetained] ${show(subject)} leaves its data in place when it goes, because of deletionPolicy: Retain.`
    : message;
}

export function offlineMessage({ decision, finding, message }: Outcome, subject: Resource): string {
  if (finding.cause === NO_CLUSTER.message) return `${message}\n${VERB_ASSUMED}`;
  if (finding.reason === 'BucketRetained') return retained(finding, subject, message);
  if (decision !== 'deny' || !finding.remedies?.some(namesUnknown)) return byItsClaim(message);
  const remedies = finding.remedies.map((remedy) => (namesUnknown(remedy) ? RETAIN_FIRST : remedy));
  return byItsClaim(renderDenial({ ...finding, remedies: [...remedies, LIFT_FIRST] }, []));
}
