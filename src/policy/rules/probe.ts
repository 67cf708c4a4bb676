// Lets `doctor` see that the API server really reaches the guard, through each webhook entry.
import type { ClusterView } from '../../inventory/view.js';
import { and, field, not, optional, quote, type Cel } from '../../model/cel.js';
import { GUARD_NAME, PROBE_LABEL } from '../../model/names.js';
import { policyIn } from '../../model/policy.js';
import {
  ALL_CURRENT,
  encodeProbeFields,
  PROBE_QUESTIONS,
  probeName,
  type ProbeQuestion,
} from '../../model/probe.js';
import { isProtectable, type ResourceType } from '../../model/resource-type.js';
import { line } from '../../text/line.js';
import { someOf } from '../../text/printable.js';
import { warn, type Finding } from '../finding.js';
import type { Change, Context, Create } from '../request.js';
import type { Repair, Rule } from '../rule.js';

const IS_DRY_RUN = 'request.dryRun';
const HAS_LABEL = `${optional('object', ['metadata', 'labels', PROBE_LABEL])}.hasValue()`;
const asks = (question: ProbeQuestion): Cel =>
  `${field('object', ['metadata', 'name'])} == ${quote(probeName(question))}`;

function unreadResources(view: ClusterView): string[] {
  const isUnread = (type: ResourceType): boolean =>
    type.role !== 'definition' &&
    view.checking(() => view.get({ type, namespace: '', name: GUARD_NAME })).stale !== undefined;
  // The answer has room for only some, so those on which most verdicts rest come first.
  const rank = ({ role }: ResourceType): number => -['namespace', 'bucket'].indexOf(role);
  const unread = view.types.filter(isUnread).sort((a, b) => rank(a) - rank(b));
  return [...new Set(unread.map(({ plural }) => plural))];
}

function answer(change: Change, { policy, view }: Context, mutating: boolean): Finding | undefined {
  if (change.operation !== 'CREATE' || !change.dryRun) return undefined;
  const { next } = change;
  if (!next.probe || !next.type.probeSpec) return undefined;
  const question = PROBE_QUESTIONS.find((known) => next.name === probeName(known));
  if (mutating !== (question === 'repair')) return undefined;
  const asked =
    question === 'inventory'
      ? { outOfDate: someOf(unreadResources(view)) || ALL_CURRENT }
      : { entry: question };
  const fields = encodeProbeFields({ mode: policyIn(policy, next.namespace).mode, ...asked });
  return warn('ProbeAnswered', line`${next} reached the guard${fields}`);
}

export const probe: Rule<Create> = {
  id: 'ProbeAnswered',
  anyDriver: true,
  terms: () => ({
    failClosedEverywhere: and(asks('enforce'), IS_DRY_RUN),
    failOpen: and(HAS_LABEL, not(asks('repair')), IS_DRY_RUN),
  }),
  judge: (change, context) => answer(change, context, false),
};

export const probeRepair: Repair<Create> = {
  id: 'ProbeAnswered',
  anyDriver: true,
  terms: (type) => ({ failOpen: and(isProtectable(type), asks('repair'), IS_DRY_RUN) }),
  mend: (_object, change, context) => ({ finding: answer(change, context, true) }),
};
