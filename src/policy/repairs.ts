// The repairs made to a request before it is judged. The patch touches single fields, so unknown ones survive.
import jsonPatch, { type Operation } from 'fast-json-patch';
import { policyFor } from '../impact/home.js';
import { and, differs, field } from '../model/cel.js';
import { holderBehind, isStray } from '../model/holder.js';
import { recordAt, withValue } from '../model/json.js';
import type { Resource } from '../model/objects.js';
import { droppedFinalizers } from '../model/relations.js';
import { isContainer, policyNameOf } from '../model/resource-type.js';
import { line } from '../text/line.js';
import { DROPS_ANY_FINALIZER, FINALIZERS, LIVE, ifSetting, NOT_BY_CONTROLLER } from './conditions/terms.js';
import { warn, type Finding } from './finding.js';
import type { Change, Context, Create, Request, Update } from './request.js';
import type { Repair } from './rule.js';
import { stampOnCreate, stampOnUpdate } from './rules/approval.js';
import { probeRepair } from './rules/probe.js';
import { undoRewrite } from './rules/rewrite.js';

const fillPolicy: Repair<Create | Update> = {
  id: 'PolicyDefaulted',
  terms(type) {
    if (type.role !== 'bucket' || type.policy.isLenient) return undefined;
    const lacksPolicy = `${field('object', type.policy.path)} == ''`;
    // With a default in the schema, a controller's bucket lacks one only under a CRD that has no such field.
    return {
      failOpen: and(lacksPolicy, !type.policy.isDefaulted || NOT_BY_CONTROLLER),
      unusual: lacksPolicy,
    };
  },
  mend(object, change) {
    const { next } = change;
    if (next.role !== 'bucket' || next.hasPolicy) return undefined;
    const { path, fallback, isDefaulted } = next.type.policy;
    if (change.operation === 'UPDATE')
      return {
        object: withValue(object, path, change.stored.role === 'bucket' ? change.stored.policy : fallback),
      };
    const advice = fallback === 'Delete' ? ' Set Retain to keep its data when it goes.' : '';
    const headline = line`${next} has no ${policyNameOf(next.type)}, so it was set to ${fallback}.${advice}`;
    return {
      object: withValue(object, path, fallback),
      finding: isDefaulted ? undefined : warn('PolicyDefaulted', headline),
    };
  },
};

/** A claim or an access that has lost its bucket has nobody left to remove a finalizer. */
function isUntended(object: Resource, context: Context): boolean {
  if (object.role === 'access') return object.type.isOrphaned?.(object, context.view) === true;
  if (object.role !== 'claim') return false;
  const holder = holderBehind(object, context);
  return !holder || isStray(object, holder);
}

/** `kubectl replace` drops them by accident. */
const keepFinalizers: Repair<Update> = {
  id: 'FinalizerKept',
  terms: (type) => ({
    failOpen: and(!isContainer(type), DROPS_ANY_FINALIZER, LIVE, NOT_BY_CONTROLLER, ifSetting('anyEnforces')),
    unusual: differs(FINALIZERS),
  }),
  mend(object, { stored, next, byController, unlisted }, context) {
    if (byController || unlisted || isContainer(stored) || stored.terminating) return undefined;
    const dropped = droppedFinalizers(stored, next);
    if (dropped.length === 0 || policyFor(stored, context).mode !== 'enforce' || isUntended(stored, context))
      return undefined;
    const headline = line`${stored} needs the finalizer that this request left out, so it was put back. The rest was applied.`;
    return {
      object: withValue(object, FINALIZERS, [...next.finalizers, ...dropped]),
      finding: warn('FinalizerKept', headline),
    };
  },
};

export const REPAIRS: { CREATE: Repair<Create>[]; UPDATE: Repair<Update>[] } = {
  CREATE: [fillPolicy, probeRepair, stampOnCreate],
  UPDATE: [fillPolicy, keepFinalizers, stampOnUpdate, undoRewrite],
};

export interface Mutation {
  patch: Operation[];
  findings: Finding[];
}

export function repair(change: Change, request: Request, context: Context): Mutation {
  // A status write reaches the mutator looking as if it could change the rest, but it cannot.
  if (change.operation === 'DELETE' || request.subResource !== '') return { patch: [], findings: [] };
  return change.operation === 'CREATE'
    ? run(REPAIRS.CREATE, request, change, context)
    : run(REPAIRS.UPDATE, request, change, context);
}

function run<C extends Change>(
  repairs: Repair<C>[],
  request: Request,
  change: C,
  context: Context,
): Mutation {
  const [sent, before] = [recordAt(request.object), recordAt(request.oldObject)];
  const findings: Finding[] = [];
  let object = sent;
  for (const one of repairs) {
    const repaired = one.mend(object, change, context, before);
    object = repaired?.object ?? object;
    if (repaired?.finding) findings.push(repaired.finding);
  }
  return { patch: jsonPatch.compare(sent, object), findings };
}
