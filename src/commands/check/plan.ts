// The requests that a pipeline would send to get from one set of manifests to another, with the objects
// as the API server would hand them to admission.
import { InputError } from '../../config/text-file.js';
import type { Manifest } from './input/manifest.js';
import { isVariable } from './input/policy-field.js';
import { isDump } from '../../gitops/marks.js';
import { impactOfDelete, mayDestroy } from '../../impact/impact.js';
import { fixedSource, type FactSource } from '../../inventory/source.js';
import { ClusterView } from '../../inventory/view.js';
import { messageOf } from '../../model/errors.js';
import { holderOf } from '../../model/holder.js';
import { at, recordAt, textAt, withValue, type Json } from '../../model/json.js';
import { objectKey, type Resource } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { readObject } from '../../model/read.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { World } from '../../model/view.js';
import { traitsOf } from '../../providers/manifests.js';
import { withStamps } from './approved.js';
import { classOf, mayBeCovered, type FromClass } from './classes.js';
import { addProvisioned } from './provisioned.js';

export const NO_CLUSTER = new Error('a check has no cluster to ask');

/** The manifests before a change, or after it, by identity. */
export type Side = ReadonlyMap<string, Manifest>;

export interface Version {
  manifest: Manifest;
  object: Json;
  facts: Resource;
  /** What its class said when it was made. */
  fromClass: FromClass;
}

/** With both versions an update, with only `next` a create, and with only `stored` a prune, unless `kept`. */
export interface Step {
  type: ResourceType;
  stored?: Version;
  next?: Version;
  kept: boolean;
  /** The change does not touch it, but may take it down with something else. */
  bystander: boolean;
  /** For a bucket that is in no manifest, the key of the claim that it was inferred from. */
  inferredFrom?: string;
}

export class Plan {
  /** By objectKey. */
  readonly steps = new Map<string, Step>();
  /** The cluster as the prunes find it: pipelines apply first, and prune afterwards. */
  readonly source: FactSource;
  readonly world: World;
  /** What the change prunes, and has an approval in the base. */
  readonly approvedPrunes: Resource[];

  constructor(
    head: Side,
    base: Side | undefined,
    readonly policy: Policy,
    bystanders: Side,
  ) {
    const before = new Map([...bystanders, ...(base ?? [])]);
    const after = new Map([...bystanders, ...head]);
    const inferred = addProvisioned(before, after);
    const all = new Map([...before, ...after]);

    for (const [key, { type }] of all) {
      if (type.role === 'class') continue;
      const [was, is] = [before.get(key), after.get(key)];
      const stored = was && this.version(was, was.object, classOf(was, before), was.object);
      const next = is && this.update(is, stored, base ? {} : is.object, all);
      const kept = stored !== undefined && isLeftAlone(stored);
      const [bystander, inferredFrom] = [!head.has(key) && !base?.has(key), inferred.get(key)];
      this.steps.set(key, { type, stored, next, kept, bystander, inferredFrom });
    }
    const objects = [...this.steps.values()].flatMap((step) => factsAtPrune(step) ?? []);
    const classes = [...all.values()].flatMap(({ type, object }) =>
      type.role === 'class' && type.readAs ? [readObject(type.readAs, object)] : [],
    );
    this.source = {
      ...fixedSource([...objects, ...classes]),
      isPartial: true,
      authorize: () => Promise.resolve(NO_CLUSTER),
    };
    this.world = { view: new ClusterView(this.source), policy };
    this.approvedPrunes = [...this.steps.values()].flatMap(({ stored, next, kept }) =>
      stored?.facts.approval && !next && !kept ? stored.facts : [],
    );
  }

  /** Whether it is a bucket or a claim of the guard's concern. A claim of an unknown class may be. */
  standsForData(version: Version): boolean {
    const { facts } = this.boundTo(version);
    const isData = facts.role === 'bucket' || facts.role === 'claim';
    return isData && mayBeCovered(this.driverOf(version), facts.type, this.policy);
  }

  /** Whether deleting the object may destroy a bucket. A claim whose bucket is in no manifest goes by its class. */
  endsBucket(version: Version): boolean {
    const [bucket] = impactOfDelete(version.facts, this.world).buckets;
    return (
      this.standsForData(version) && (bucket ? mayDestroy(bucket.fate) : this.policyOf(version) !== 'Retain')
    );
  }

  /** As written: it may be a variable, or '' if it is not known. */
  driverOf(version: Version): string {
    const { manifest, fromClass } = this.boundTo(version);
    return textAt(manifest.object, ...(manifest.type.driverPath ?? [])) || fromClass.driver;
  }

  /** As its bucket acts, or else as its class is written. '' if it is not known. */
  policyOf(version: Version): string {
    const { facts, fromClass } = this.boundTo(version);
    if (facts.role !== 'bucket') return fromClass.policy;
    if (holderOf(facts, this.world).keepsData) return 'Retain';
    return isVariable(facts.policy) ? fromClass.policy : facts.policy;
  }

  /** A claim's bucket, if that is among the manifests. Otherwise the object itself. */
  private boundTo(version: Version): Version {
    if (version.facts.role !== 'claim') return version;
    const { bucket } = version.facts;
    const step = this.steps.get(objectKey(bucket));
    return [step?.next, step?.stored].find((bound) => bound?.facts.type === bucket.type) ?? version;
  }

  /** `fresh` is what an object that is not stored yet is applied to. */
  private update(is: Manifest, stored: Version | undefined, fresh: Json, all: Side): Version {
    if (stored?.facts.type !== is.type) return this.version(is, applied(is.object, fresh), classOf(is, all));
    // A class is read once, at provisioning, so a later change of it does not reach what exists.
    return this.version(is, applied(is.object, stored.manifest.object), stored.fromClass, stored.object);
  }

  private version(manifest: Manifest, written: Json, fromClass: FromClass, inBase?: Json): Version {
    // An identity has its kind in it, so what shares one with a step is no class.
    const type = manifest.type as ResourceType;
    let object = withValue(written, ['metadata', 'namespace'], manifest.namespace);
    object.spec = recordAt(written, 'spec');
    const { policy, classRef, worstDriver } = traitsOf(type);
    if (policy) {
      const given = manifest.policyFault?.rejected ? undefined : at(object, ...policy.path);
      object = withValue(object, policy.path, policy.isDefaulted ? (given ?? policy.fallback) : given);
    }
    if (type.driverPath) {
      // The controller copies it from the class. One that is not known may be ours.
      const driver = textAt(object, ...type.driverPath) || fromClass.driver;
      const isUnknown = isVariable(driver) || (driver === '' && classRef !== undefined);
      object = withValue(object, type.driverPath, isUnknown ? worstDriver?.(this.policy) : driver);
    }
    try {
      const facts = withVariablePolicy(readObject(type, withStamps(object, inBase)));
      return { manifest, object, facts, fromClass };
    } catch (error) {
      throw new InputError(manifest.file, manifest.lines.object, `${messageOf(error)}. Correct it`);
    }
  }
}

/** A key that is pruned too must not count as the one that is left. */
function factsAtPrune({ stored, next, kept }: Step): Resource | undefined {
  const facts = (next ?? stored)?.facts;
  return facts?.role === 'access' && facts.grants && !next && !kept ? { ...facts, terminating: true } : facts;
}

/** An API that takes any other text for Retain would take a variable for it too. */
function withVariablePolicy(facts: Resource): Resource {
  const written = facts.role === 'bucket' ? facts.writtenPolicy : undefined;
  return written !== undefined && isVariable(written) ? Object.assign(facts, { policy: written }) : facts;
}

/** An apply cannot change status or deletionTimestamp, and leaves the finalizers that it did not write. */
function applied(written: Json, stored: Json): Json {
  const metadata: Json = {
    ...recordAt(written, 'metadata'),
    deletionTimestamp: at(stored, 'metadata', 'deletionTimestamp'),
  };
  if (isDump(stored)) metadata.finalizers = at(stored, 'metadata', 'finalizers');
  return { ...written, metadata, status: stored.status };
}

/** A pipeline prunes only what it applied, which is not what controllers made. */
function isLeftAlone({ manifest: { delivery }, object, facts }: Version): boolean {
  if (facts.role === 'bucket' && isDump(object) && traitsOf(facts.type).madeByController?.(facts))
    return true;
  return delivery?.spared === true;
}
