// The terms that several rules' conditions share.
import {
  and,
  calledBy,
  differs,
  field,
  fromPolicy,
  named,
  not,
  or,
  quote,
  type Cel,
  type CelObject,
} from '../../model/cel.js';
import { PROTECT_LABEL } from '../../model/names.js';
import type { BucketType, ResourceType } from '../../model/resource-type.js';

/** What the chart's _policy.tpl works out for the request's namespace, or for any. */
export type PolicyTest =
  /** mode: enforce */
  | 'enforces'
  /** nonEmptyDelete: deny */
  | 'deniesNonEmpty'
  | 'protectsByDefault'
  /** unprotect: authorized, or two-person */
  | 'authorizes'
  | 'twoPerson'
  /** purgeDelay is not 0s. */
  | 'delaysPurge'
  /** Its refusable requests go to the enforce entry: it enforces, or no namespace does and that entry fails open. */
  | 'failsClosed'
  | 'anyEnforces'
  /** Some namespaces enforce, and some do not. */
  | 'mixedModes'
  /** Some namespace enforces, and protects by default or asks for two people. */
  | 'anyProtects'
  /** Some namespace asks for the verb, or for two people. Its buckets may be on storage in any other. */
  | 'anyAuthorizes'
  | 'anyTwoPerson';

/** The terms, where the request's namespace has the setting. The chart leaves them out if none has. */
export const ifSetting = (setting: PolicyTest, ...terms: Cel[]): Cel => and(fromPolicy(setting), ...terms);

export const NOT_BY_CONTROLLER = "caller != 'controller'";
/** Nor by the namespace controller: those two carry out a cascade that was judged at its root. */
export const NOT_BY_CASCADE = not("caller in ['controller', 'namespace-controller']");
/** Nor by the garbage collector. */
export const NOT_BY_CLEANUP = "caller in ['person', 'apiserver']";
export const BY_PERSON = calledBy('person');

export const IS_TERMINATING = 'has(oldObject.metadata.deletionTimestamp)';
export const TERMINATING = named('terminating', IS_TERMINATING);
export const LIVE = not(TERMINATING);
/** The twin of `isRootDelete`. */
export const ROOT_DELETE = and(LIVE, NOT_BY_CASCADE);
export const ON_SUBRESOURCE = 'has(request.subResource)';
/** By the time of validation, a change of spec has raised the generation. */
export const SPEC_CHANGED = differs(['metadata', 'generation']);
export const FINALIZERS = ['metadata', 'finalizers'];
export const LABELS = ['metadata', 'labels'];
export const PROTECT_PATH = [...LABELS, PROTECT_LABEL];

export const policyOf = ({ policy }: BucketType, side: CelObject): string =>
  field(side, policy.path, quote(policy.fallback));
export const policyChanged = (type: BucketType): Cel =>
  named('policyChanged', `${policyOf(type, 'oldObject')} != ${policyOf(type, 'object')}`);
/** The one change of policy that is allowed. */
export const becomesRetain = (type: BucketType): Cel =>
  named(
    'becomesRetain',
    and(
      type.policy.isLenient === true || `${policyOf(type, 'oldObject')} == 'Delete'`,
      `${policyOf(type, 'object')} == 'Retain'`,
    ),
  );

/** It comes to name an existing bucket, or may. */
export const mayAdopt = (type: ResourceType, isUpdate: boolean): Cel =>
  type.role === 'bucket' &&
  type.adoptedIdPath !== undefined &&
  and(
    NOT_BY_CONTROLLER,
    isUpdate ? differs(type.adoptedIdPath) : `${field('object', type.adoptedIdPath)} != ''`,
  );

export const mayPurge = (type: ResourceType, side: CelObject): Cel => type.cel?.mayPurge?.(side) ?? false;
/** The stored object may be only a controller's record of another. */
export const isControllerRecord = (type: ResourceType): Cel =>
  (type.role === 'bucket' && type.cel.record?.is) || false;

/** The object belongs to its claim's namespace, which the request does not show. */
export const hidesHome = (type: ResourceType): Cel =>
  or(isControllerRecord(type), type.cel?.hidesHome ?? false);
export const mayEnforce = (type: ResourceType): Cel =>
  or(ifSetting('enforces'), ifSetting('mixedModes', hidesHome(type)));

export const isLabelled = (side: CelObject): Cel => `${field(side, PROTECT_PATH, "'false'")} != 'false'`;
export const optedOut = (side: CelObject): Cel => `${field(side, PROTECT_PATH)} == 'false'`;
export const LABEL_CHANGED = differs(PROTECT_PATH);
export const LABELLED = named('labelled', isLabelled('oldObject'));
export const PROTECTED = and(LABELLED, LIVE);

const finalizersOf = (side: CelObject): string => field(side, FINALIZERS, '[]');
const DROPPED = named('dropped', `${finalizersOf('oldObject')}.filter(f, !(f in ${finalizersOf('object')}))`);

export const DROPS_ANY_FINALIZER: Cel = { text: [DROPPED, ' != []'] };
export const dropsFinalizer = ({ finalizers }: ResourceType): Cel =>
  or(...finalizers.map((finalizer) => ({ text: [`${quote(finalizer)} in `, DROPPED] })));

/** For a rule that says nothing of an object whose driver is not listed. */
export const mayBeListed = (type: ResourceType): Cel => type.cel?.mayBeListed ?? true;

/** A finalizer's removal fails closed, unless an outage could then stall a driver that the guard leaves alone. */
export function whileCovered(type: ResourceType, term: Cel): { failClosed: Cel; failOpen: Cel } {
  const isSure = type.cel?.isSurelyCovered ?? true;
  return { failClosed: and(term, isSure), failOpen: and(term, isSure !== true, mayBeListed(type)) };
}

/** Where a write can change labels and annotations. Unlike a custom resource's, a built-in one's status can. */
export function metadataSubresources({ role }: ResourceType): string[] {
  return role === 'namespace' ? ['', 'status', 'finalize'] : [''];
}
