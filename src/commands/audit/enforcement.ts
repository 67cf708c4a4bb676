// Whether `refused` is more than what the policy says: is there a guard that would do the refusing?
import pLimit from 'p-limit';
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { webhooksPath } from '../../cluster/paths.js';
import { listAt, recordAt, textAt } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import { sendProbe } from '../diagnose/probes.js';
import { webhookName } from '../doctor/entries.js';
import type { Audit } from './audit.js';
import type { AuditItem } from './items.js';

/** The fields are a part of the JSON output. */
export interface Enforcement {
  /** Null if the webhook configuration may not be read. */
  installed: boolean | null;
  /** Why nothing is refused, or why that is not known. */
  problem?: string;
  /** With --fail-on: the namespaces that have a refused bucket, and in which the guard was not seen to enforce. */
  unconfirmed?: string[];
}

const PROBES_AT_ONCE = 8;

async function enforceEntry(api: KubeApi): Promise<{ entry?: unknown; enforcement: Enforcement }> {
  const name = `ValidatingWebhookConfiguration ${GUARD_NAME}`;
  try {
    const configuration = await api.find(webhooksPath('validating', GUARD_NAME));
    const entry = listAt(configuration, 'webhooks').find(
      (one) => textAt(one, 'name') === webhookName('enforce'),
    );
    if (entry) return { entry, enforcement: { installed: true } };
    const problem = configuration
      ? `the ${name} has no webhook ${webhookName('enforce')}`
      : `there is no ${name}`;
    return { enforcement: { installed: false, problem } };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { enforcement: { installed: null, problem: `the ${name} could not be read` } };
  }
}

export const enforcementOf = async (api: KubeApi): Promise<Enforcement> =>
  (await enforceEntry(api)).enforcement;

/** It fails closed, and nothing narrows what it gets. */
function coversEverything(entry: unknown): boolean {
  const isEmpty = (selector: string): boolean => Object.keys(recordAt(entry, selector)).length === 0;
  return (
    textAt(entry, 'failurePolicy') === 'Fail' && isEmpty('namespaceSelector') && isEmpty('objectSelector')
  );
}

/** Asks the guard itself, with a probe. For someone who may not send one, its webhook entry has to vouch for it. */
export async function confirmedEnforcement(api: KubeApi, items: AuditItem[]): Promise<Enforcement> {
  const { entry, enforcement } = await enforceEntry(api);
  const isEnforced = async (namespace: string): Promise<boolean> => {
    if (enforcement.installed === false) return false;
    const probe = await sendProbe(api, namespace || 'default', 'enforce');
    if (probe.answer !== undefined)
      return probe.answer.entry === 'enforce' && probe.answer.mode === 'enforce';
    return [403, 404].includes(probe.error?.status ?? 0) && coversEverything(entry);
  };
  const namespaces = [
    ...new Set(items.filter(({ onDelete }) => onDelete === 'refused').map((item) => item.namespace)),
  ];
  const answers = await pLimit(PROBES_AT_ONCE).map(namespaces, isEnforced);
  return { ...enforcement, unconfirmed: namespaces.filter((_, index) => !answers[index]) };
}

export type FailOn = 'destroyed' | 'blocked';

/** The buckets that are that or worse. One whose fate could not be read is left to the audit's gaps. */
export function failing(
  { items, gaps }: Audit,
  level: FailOn,
  { unconfirmed = [] }: Enforcement,
): AuditItem[] {
  const worst = gaps.length > 0 ? ['destroyed'] : ['destroyed', 'unknown'];
  return items
    .filter(({ onDelete, namespace }) => onDelete !== 'refused' || unconfirmed.includes(namespace))
    .filter(({ fate }) => fate === level || worst.includes(fate));
}
