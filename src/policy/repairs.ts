// The two repairs made to a request before it is judged: a missing policy, and finalizers that
// `kubectl replace` dropped by accident. Patches touch single fields, so unknown ones survive.
import type { Operation } from 'fast-json-patch';
import { bucketBehind, hidesDriver, isOrphaned } from '../inventory/drivers.js';
import { and, field, or, type Cel } from '../model/cel.js';
import { at, isRecord } from '../model/json.js';
import type { Resource } from '../model/objects.js';
import { droppedFinalizers } from '../model/relations.js';
import { isContainer, type ResourceType } from '../model/resource-type.js';
import { dropsFinalizer, LIVE, NOT_BY_CONTROLLER } from './conditions/terms.js';
import { ifSetting } from './conditions/values.js';
import { warn, type Finding } from './finding.js';
import { policyFor } from './home.js';
import { line } from '../messages/line.js';
import type { Change, Context, Create, Request, Update } from './request.js';
import { probeRepair, probeRepairTerm } from './rules/probe.js';

export interface Repair {
  patch: Operation[];
  findings: Finding[];
}

const NOTHING: Repair = { patch: [], findings: [] };

export function repair(change: Change, request: Request, context: Context): Repair {
  // A status write reaches the mutator looking as if it could change the rest, but it cannot.
  if (change.operation === 'DELETE' || request.subResource !== '') return NOTHING;
  const repairs = [
    fillPolicy(change, request.object),
    { patch: [], findings: [probeRepair(change, context) ?? []].flat() },
  ];
  if (change.operation === 'UPDATE') repairs.push(keepFinalizers(change, context));
  return { patch: repairs.flatMap((r) => r.patch), findings: repairs.flatMap((r) => r.findings) };
}

/** The requests that the mutating webhook is sent. */
export function repairTerm(type: ResourceType, operation: Change['operation']): Cel {
  if (operation === 'DELETE') return false;
  const lacksPolicy = `${field('object', ['spec', 'deletionPolicy'])} == ''`;
  return or(
    // With a default in the schema, a controller's bucket lacks one only under a CRD that has no such field.
    type.role === 'bucket' &&
      type.defaultPolicy === 'Delete' &&
      and(lacksPolicy, !type.schemaDefaultsPolicy || NOT_BY_CONTROLLER),
    and(
      operation === 'UPDATE' && !isContainer(type) && and(dropsFinalizer(type), LIVE, NOT_BY_CONTROLLER),
      or(ifSetting('enforces'), ifSetting('anyEnforces', type.role === 'bucket' && type.cel.isShadow)),
    ),
    probeRepairTerm(type, operation),
  );
}

function fillPolicy(change: Create | Update, object: unknown): Repair {
  const { next } = change;
  if (next.role !== 'bucket' || next.hasPolicy) return NOTHING;
  const value =
    change.operation === 'UPDATE' && change.stored.role === 'bucket' ? change.stored.policy : 'Delete';
  const patch: Operation[] = isRecord(at(object, 'spec'))
    ? [{ op: 'add', path: '/spec/deletionPolicy', value }]
    : [{ op: 'add', path: '/spec', value: { deletionPolicy: value } }];
  if (change.operation === 'UPDATE' || next.type.schemaDefaultsPolicy) return { patch, findings: [] };
  const headline = line`${next} has no deletionPolicy, so it was set to Delete. Set Retain to keep its data when it goes.`;
  return { patch, findings: [warn('PolicyDefaulted', headline)] };
}

/** A claim or an access that has lost its bucket has nobody left to remove a finalizer. */
function isUntended(object: Resource, { view }: Context): boolean {
  if (!hidesDriver(object)) return false;
  return object.role === 'access' ? isOrphaned(object, view) : !bucketBehind(object, view);
}

function keepFinalizers({ stored, next, byController, unlisted }: Update, context: Context): Repair {
  if (byController || unlisted || isContainer(stored) || stored.terminating) return NOTHING;
  const dropped = droppedFinalizers(stored, next);
  if (dropped.length === 0 || policyFor(stored, context).mode !== 'enforce' || isUntended(stored, context))
    return NOTHING;
  const patch: Operation[] =
    next.finalizers.length === 0
      ? [{ op: 'add', path: '/metadata/finalizers', value: dropped }]
      : dropped.map((value) => ({ op: 'add', path: '/metadata/finalizers/-', value }));
  const headline = line`${stored} needs the finalizer that this request left out, so it was put back. The rest was applied.`;
  return { patch, findings: [warn('FinalizerKept', headline)] };
}
