// What the controllers have added to the manifests in the cluster, where the rules depend on it: the Bucket
// of each claim, the links between the two, and the bucket's ID.
import { identityOf, type Manifest } from './input/manifest.js';
import { isDump } from '../../gitops/marks.js';
import { textAt, withValue, type Json } from '../../model/json.js';
import { refKey, type Ref } from '../../model/objects.js';
import type { BucketType } from '../../model/resource-type.js';
import { traitsOf } from '../../providers/manifests.js';
import { classOf, isUnknown } from './classes.js';

/** Starts a name or an ID that only the cluster knows. No object's name can, since it has capitals. */
export const UNNAMED = 'UNNAMED-';
// The rules take it for neither Delete nor Retain, like any other variable.
const UNKNOWN = '${UNKNOWN}';

type Manifests = Map<string, Manifest>;

const bucketKey = ({ kind }: BucketType, name: string): string => identityOf({ kind, namespace: '', name });

const withField = (manifest: Manifest, path: readonly string[] | undefined, value: unknown): Manifest =>
  path ? { ...manifest, object: withValue(manifest.object, path, value) } : manifest;

const refTo = ({ name, namespace }: Ref): Ref => ({ name, namespace });

/** Changes both sides in place. Returns, for each Bucket that it adds, the identity of its claim. */
export function addProvisioned(before: Manifests, after: Manifests): Map<string, string> {
  for (const [key, manifest] of before) before.set(key, withId(manifest, after.get(key)));
  const added = new Map<string, string>();
  for (const [key, claim] of [...before]) {
    const bucket = provision(claim, before, after) ?? provisionByName(claim, before, after);
    if (bucket) added.set(identityOf(bucket), key);
  }
  for (const claim of [...before.values(), ...after.values()]) link(claim, before, after);
  return added;
}

/** The sidecar copies an adopted ID to the status, and that locks it. */
function withId(bucket: Manifest, next: Manifest | undefined): Manifest {
  const { type, object } = bucket;
  const { idPath } = traitsOf(type);
  if (type.role !== 'bucket' || !idPath || isDump(object) || textAt(object, ...idPath) !== '') return bucket;
  const adopted = [object, next?.object].map((version) => textAt(version, ...(type.adoptedIdPath ?? [])));
  return withField(bucket, idPath, adopted.find((id) => id !== '') ?? UNNAMED + bucket.name);
}

/** Binds a claim that exists. Returns its Bucket, if that had to be made up from its class. */
function provision(claim: Manifest, before: Manifests, after: Manifests): Manifest | undefined {
  const { binding } = traitsOf(claim.type);
  if (!binding) return undefined;
  const { type, boundPath, wantedPath } = binding;
  const { policy, driver } = classOf(claim, before);
  const named = textAt(claim.object, ...boundPath) || textAt(claim.object, ...wantedPath);
  // With no Bucket to go by, the rules assume the worst of a claim.
  if (named === '' && isUnknown(driver) && policy !== 'Retain') return undefined;
  const name = named || UNNAMED + refKey(claim);
  before.set(identityOf(claim), withField(claim, boundPath, name));
  const key = bucketKey(type, name);
  if (before.has(key) || after.has(key)) return undefined;

  const made = withField(madeUp(claim, type, { metadata: { name } }, before), type.claimPath, refTo(claim));
  for (const side of [before, after]) side.set(key, made);
  return made;
}

/** A claim that gets its bucket's ID in this change is taken to state the one that was generated for it. */
function provisionByName(claim: Manifest, before: Manifests, after: Manifests): Manifest | undefined {
  const [{ type }, { bucketFor, classRef }] = [claim, traitsOf(claim.type)];
  if (type.role !== 'claim' || !bucketFor || !classRef) return undefined;
  const [id, nextId] = [claim, after.get(identityOf(claim))].map((one) =>
    textAt(one?.object, ...(type.wantedIdPath ?? [])),
  );
  const object = bucketFor(
    claim,
    textAt(claim.object, ...classRef.path),
    id || nextId || UNNAMED + refKey(claim),
  );
  const made = madeUp(claim, type.bucketType(), object, before);
  const key = identityOf(made);
  if (before.has(key) || after.has(key)) return undefined;
  for (const side of [before, after]) side.set(key, made);
  return made;
}

/** A claim's bucket, with the driver and the policy of the claim's class. */
function madeUp(claim: Manifest, type: BucketType, object: Json, classes: Manifests): Manifest {
  const { policy, driver } = classOf(claim, classes);
  const isKnown = policy === 'Retain' || (policy !== '' && !isUnknown(driver));
  const bucket: Manifest = {
    ...claim,
    type,
    kind: type.kind,
    namespace: '',
    name: textAt(object, 'metadata', 'name'),
    object,
    policyFault: undefined,
    delivery: undefined,
  };
  const driven = withField(bucket, type.driverPath, driver || UNKNOWN);
  return withField(driven, traitsOf(type).policy?.path, isKnown ? policy : UNKNOWN);
}

/** The controller writes the first claim that names a Bucket into it, so its manifest need not. */
function link(claim: Manifest, before: Manifests, after: Manifests): void {
  const { binding } = traitsOf(claim.type);
  const path = binding?.type.claimPath;
  if (!binding || !path) return;
  const key = bucketKey(binding.type, textAt(claim.object, ...binding.wantedPath));
  for (const side of [before, after]) {
    const bucket = side.get(key);
    if (bucket?.type !== binding.type) continue;
    if (['name', 'namespace'].every((part) => textAt(bucket.object, ...path, part) !== '')) return;
    side.set(key, withField(bucket, path, refTo(claim)));
  }
}
