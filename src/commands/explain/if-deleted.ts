// What deleting a live object would do: by the running guard's word if it can be had, else by the rules here.
import type { Impact } from '../../impact/impact.js';
import { reasonIn, renderRuling } from '../../messages/render.js';
import { homeNamespace } from '../../model/objects.js';
import { bucketTypeOf, isStoragePart } from '../../model/resource-type.js';
import type { Checked, StaleRead } from '../../model/view.js';
import { SOMEONE, type Forecast } from '../../policy/on-delete.js';
import { verdictOf } from '../../policy/verdict.js';
import { show } from '../../text/line.js';
import { printable, someOf } from '../../text/printable.js';
import type { Connection } from '../connection.js';
import { tryDelete, type AnsweredTrial } from './delete-trial.js';

export interface DeleteOutlook {
  headline: string;
  messages: string[];
}

/** What the rules here come to. */
interface OwnVerdict {
  allowed: boolean;
  /** By reason. */
  messages: Map<string, string>;
  /** What to say if no rule has anything to. */
  otherwise: string;
  /** Set if what could not be read might change the answer. */
  stale: StaleRead | undefined;
}

const wouldBe = (allowed: boolean): string => `Deleting it would be ${allowed ? 'allowed' : 'refused'}:`;
const CANNOT_TELL = 'This command cannot tell whether deleting it would be refused:';

function nothingAtStake({ root, buckets }: Impact): string {
  if (root.role === 'access') return 'Its key would be revoked at once.';
  if (root.role === 'workload' && !root.deletesVolumes)
    return 'Its PVCs are kept. Data that is on an emptyDir goes with its pods.';
  if (isStoragePart(root))
    return 'No bucket on its storage is protected, or reported to hold data. The count lags by minutes.';
  const purged = buckets.filter(({ holder }) => holder.purges).map(({ holder }) => show(holder.primary));
  if (purged.length > 0) return `All data would be destroyed in ${someOf(purged)}. Nothing protects that.`;
  const type = bucketTypeOf(root.type);
  return (type && !type.count) || buckets.some(({ holder }) => holder.contents === 'uncounted')
    ? 'No bucket that goes with it is protected. Its API has no count, so any of them may hold data.'
    : 'No bucket that goes with it is protected, or reported to hold data. The count lags by minutes.';
}

function ownVerdict({ value, stale }: Checked<Forecast>, { setting, spelling }: Connection): OwnVerdict {
  const { allowed, outcomes } = verdictOf(value.findings, SOMEONE, setting.policy);
  const said = outcomes.filter(({ finding }) => finding.reason !== 'NotChecked');
  return {
    allowed,
    messages: new Map(said.map((ruling) => [ruling.finding.reason, renderRuling(ruling, spelling)])),
    otherwise: nothingAtStake(value.impact),
    stale: allowed || said.length === 0 ? (stale ?? value.impact.unseenHolders) : undefined,
  };
}

function byTheGuard(
  trial: AnsweredTrial,
  own: OwnVerdict,
  { policyAssumed, spelling }: Connection,
): string[] {
  const isTrusted = policyAssumed === undefined && !own.stale;
  const agrees = isTrusted && own.allowed === trial.allowed;
  // The guard's commands are aimed at no cluster in particular, so ours are better where both say the same.
  const said = trial.messages.map((text) => (agrees && own.messages.get(reasonIn(text) ?? '')) || text);
  const { kubectl } = spelling.flags;
  const isUnaimed =
    kubectl !== '' && !trial.allowed && said.some((text) => reasonIn(text) && trial.messages.includes(text));
  if (said.length > 0) return isUnaimed ? [...said, `Add your flags to those commands:${kubectl}`] : said;
  if (isTrusted && !own.allowed)
    return [
      'The guard lets it through, though its installed policy says otherwise. "doctor" shows why.',
      ...own.messages.values(),
    ];
  if (policyAssumed === undefined && own.messages.size > 0) return [...own.messages.values()];
  return [
    trial.mode === 'audit'
      ? 'The mode is audit here, so the guard refuses nothing, whatever is at stake.'
      : own.otherwise,
  ];
}

function byTheRules(
  { allowed, otherwise, stale, ...own }: OwnVerdict,
  policyAssumed: string | undefined,
): DeleteOutlook {
  const messages = [...own.messages.values()];
  if (stale) messages.push(`It could not read every ${stale.type.kind}: ${printable(stale.cause.message)}`);
  if (policyAssumed === undefined)
    return {
      headline: stale ? CANNOT_TELL : wouldBe(allowed),
      messages: messages.length > 0 ? messages : [otherwise],
    };
  const assumed = `The default policy was assumed, because ${printable(policyAssumed)}. The installed one may differ.`;
  const headline = allowed || stale ? CANNOT_TELL : 'By the default policy, deleting it would be refused:';
  return { headline, messages: [...messages, assumed] };
}

export async function ifDeleted(forecast: Checked<Forecast>, connection: Connection): Promise<DeleteOutlook> {
  const [{ root }, own] = [forecast.value.impact, ownVerdict(forecast, connection)];
  // With a policy of the user's own, the running guard's answer is not the one wanted.
  if (connection.policyGiven) return byTheRules(own, undefined);
  const trial = await tryDelete(connection.api, root, homeNamespace(root) || connection.namespace);
  if ('allowed' in trial)
    return { headline: wouldBe(trial.allowed), messages: byTheGuard(trial, own, connection) };
  const { headline, messages } = byTheRules(own, connection.policyAssumed);
  return { headline, messages: [...messages, trial.why] };
}
