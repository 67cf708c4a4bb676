// The guard's own public names.

/** Names the Service, the ConfigMap and both webhook configurations, and is the field manager. */
export const GUARD_NAME = 'bucket-guard';
export const POLICY_KEY = 'policy.yaml';
export const PROTECT_LABEL = 'bucket-guard/protect';
export const PROBE_LABEL = 'bucket-guard/probe';
/** Means nothing. A suggested command sets it, to have a controller look at the object again. */
export const WAKE_LABEL = 'bucket-guard/wake';
export const FORCE_ANNOTATION = 'bucket-guard/force-teardown';
export const FORCE_VERB = 'force-teardown';
export const UNPROTECT_VERB = 'unprotect';
export const APPROVAL_ANNOTATIONS = {
  why: 'bucket-guard/approve',
  by: 'bucket-guard/approved-by',
  at: 'bucket-guard/approved-at',
} as const;
/** Stands in a suggested command where someone has to give a reason. The guard refuses it as one. */
export const REASON_PLACEHOLDER = 'YOUR REASON';
/** The page of the manual that says how to delete data for good. */
export const DELETE_GUIDE = 'docs/delete.md';
export const LEFTOVER_CRD = 'leftovers.bucket-guard.internal';
