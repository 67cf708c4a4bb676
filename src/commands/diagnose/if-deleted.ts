// What deleting a live object would do: by the running guard's word if it can be had, else by the rules here.
import type { Impact } from '../../impact/impact.js';
import { renderRuling } from '../../messages/render.js';
import { homeNamespace, type Resource } from '../../model/objects.js';
import { bucketTypeOf, type ResourceType } from '../../model/resource-type.js';
import type { StaleRead } from '../../model/view.js';
import { withContext } from '../../policy/evaluate.js';
import { forecastDelete, SOMEONE } from '../../policy/on-delete.js';
import type { Context } from '../../policy/request.js';
import { verdictOf } from '../../policy/verdict.js';
import { printable } from '../../text/printable.js';
import type { Asker } from './advice.js';
import { tryDelete, type Trial } from './delete-trial.js';

export interface Inquirer extends Asker {
  namespace: string;
  /** Why the default policy stands in for the installed one, if it does. */
  policyAssumed: string | undefined;
  /** The user gave a policy, so the running guard's answer is not the one wanted. */
  policyGiven: boolean;
}

interface Deleting {
  headline: string;
  messages: string[];
}

interface Judged {
  allowed: boolean;
  messages: string[];
  /** What to say if no rule has anything to. */
  otherwise: string;
  /** Set if what could not be read might change the answer. */
  stale: StaleRead | undefined;
}

const wouldBe = (allowed: boolean): string => `Deleting it would be ${allowed ? 'allowed' : 'refused'}:`;
const CANNOT_TELL = 'This command cannot tell whether deleting it would be refused:';

function nothingAtStake({ root, buckets }: Impact): string {
  if (root.role === 'access') return 'Its key would be revoked at once.';
  const isUncounted = (type: ResourceType): boolean =>
    bucketTypeOf(type) !== undefined && !bucketTypeOf(type)?.count;
  return isUncounted(root.type) || buckets.some(({ holder }) => holder.contents === 'uncounted')
    ? 'No bucket that goes with it is protected. Its API has no count, so any of them may hold data.'
    : 'No bucket that goes with it is protected, or reported to hold data. The count lags by minutes.';
}

function judge(root: Resource, context: Context): Judged {
  const { value, stale } = context.view.checking(() => forecastDelete(root, context));
  const { allowed, outcomes } = verdictOf(value.findings, SOMEONE, context.policy);
  const messages = outcomes
    .filter(({ finding }) => finding.reason !== 'NotChecked')
    .map((ruling) => renderRuling(ruling));
  return {
    allowed,
    messages,
    otherwise: nothingAtStake(value.impact),
    stale: allowed || messages.length === 0 ? (stale ?? value.impact.unseenHolders) : undefined,
  };
}

function byTheGuard(
  otherwise: string,
  trial: Exclude<Trial, { outcome: 'unknown' }>,
  known: Judged | undefined,
): Deleting {
  const headline = wouldBe(trial.outcome === 'allowed');
  if (trial.outcome === 'refused' || trial.messages.length > 0) return { headline, messages: trial.messages };
  if (known && !known.allowed && !known.stale) {
    const astray =
      'The guard lets it through, though its installed policy says otherwise. "doctor" shows why.';
    return { headline, messages: [astray, ...known.messages] };
  }
  if (known && known.messages.length > 0) return { headline, messages: known.messages };
  const quiet = 'The mode is audit here, so the guard refuses nothing, whatever is at stake.';
  return { headline, messages: [trial.mode === 'audit' ? quiet : otherwise] };
}

function byTheRules(
  { allowed, messages, otherwise, stale }: Judged,
  policyAssumed: string | undefined,
): Deleting {
  const unread = stale
    ? [`It could not read every ${stale.type.kind}: ${printable(stale.cause.message)}`]
    : [];
  if (policyAssumed === undefined) {
    if (stale) return { headline: CANNOT_TELL, messages: [...messages, ...unread] };
    return { headline: wouldBe(allowed), messages: messages.length > 0 ? messages : [otherwise] };
  }
  const assumed = `The default policy was assumed, because ${printable(policyAssumed)}. The installed one may differ.`;
  const headline = allowed || stale ? CANNOT_TELL : 'By the default policy, deleting it would be refused:';
  return { headline, messages: [...messages, ...unread, assumed] };
}

export async function ifDeleted(root: Resource, inquirer: Inquirer): Promise<Deleting> {
  const { api, setting, namespace, policyAssumed, policyGiven } = inquirer;
  const judged = await withContext(setting, (context) => judge(root, context));
  if (policyGiven) return byTheRules(judged, undefined);
  const trial = await tryDelete(api, root, homeNamespace(root) || namespace);
  if (trial.outcome !== 'unknown')
    return byTheGuard(judged.otherwise, trial, policyAssumed === undefined ? judged : undefined);
  const { headline, messages } = byTheRules(judged, policyAssumed);
  return { headline, messages: [...messages, trial.why] };
}
