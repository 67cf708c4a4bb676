// The steps of a rescue. Each is bound to a UID and can be repeated, so a later run can finish an earlier one.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { bucketKeyOf } from '../../model/bucket-key.js';
import { UserError } from '../../model/errors.js';
import { at, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import { bucketIdOf, type Bucket, type Ref } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import { formatDuration } from '../../model/time.js';
import { show } from '../../text/line.js';
import { isV1alpha1 } from '../diagnose/cosi/api.js';
import { ClaimRescue } from './claim.js';
import { letGo, POLL_MS, type Wait } from './letting-go.js';
import { destinationOf, ELSEWHERE, quoted, type Plan } from './plan.js';
import { create, handBack, patch } from './writes.js';

/** An error that the operator's first retries clear is no failure. */
const ERROR_MS = 5000;
export const SILENCE_MS = 30_000;
/** How long a sidecar gets to finish by itself. It may be down, and it never finishes a bucket whose claim has gone. */
const SIDECAR_MS = 10_000;

/** Why an object that has the wanted name cannot be given the bucket. */
export function conflictWith(existing: Bucket, wanted: Bucket): string | undefined {
  if (existing.terminating) return `a new ${show(existing)} exists, and is being deleted`;
  if (!isDeepStrictEqual(existing.cluster, wanted.cluster))
    return `a new ${show(existing)} exists on another cluster`;
  const id = bucketIdOf(existing) || wanted.adoptedId;
  if (bucketKeyOf({ ...existing, bucketId: id }) === bucketKeyOf(wanted)) return undefined;
  return `a new ${show(existing)} exists, and is bound to another bucket`;
}

export class Rescue {
  readonly claim: ClaimRescue | undefined;
  private readonly destination: Bucket;

  constructor(
    private readonly api: KubeApi,
    private readonly plan: Plan,
  ) {
    this.destination = destinationOf(plan);
    this.claim = ClaimRescue.of(api, plan);
  }

  /** Undefined once it has gone. */
  async old(): Promise<Bucket | undefined> {
    const { old } = this.plan;
    const bucket = old && (await this.bucketAt(old));
    return bucket?.uid === old?.uid ? bucket : undefined;
  }

  /** Whatever has the name that the plan ends with. */
  current(): Promise<Bucket | undefined> {
    return this.bucketAt(this.destination);
  }

  /** Returns false if the old object has already gone. */
  async retain(dryRun = false): Promise<boolean> {
    const old = await this.old();
    if (!old) return false;
    // Releasing it takes the same right, so a dry run tries that even if it is Retain.
    if (old.policy === 'Retain' && !(dryRun && isV1alpha1(old.type))) return true;
    return patch(this.api, old, { spec: { deletionPolicy: 'Retain' } }, dryRun).then(
      () => true,
      (error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
        return false;
      },
    );
  }

  /** The bucket goes first, since the guard holds its claim until then. Resolves to whether either was released. */
  async waitUntilGone(timeoutMs: number, report: Wait['report']): Promise<boolean> {
    const { api, claim } = this;
    const releaseAfterMs = isV1alpha1(this.destination.type)
      ? Math.min(SIDECAR_MS, timeoutMs / 2)
      : undefined;
    const released = await letGo(api, () => this.old(), { timeoutMs, releaseAfterMs, report });
    if (!claim) return released;
    const adopting = await this.current();
    const freed =
      !adopting && (await letGo(api, () => claim.old(), { timeoutMs, releaseAfterMs: 0, report }));
    // A new bucket is locked to its claim's name, so this is the last moment to pick another.
    const obstacle = await claim.obstacle(adopting);
    if (obstacle) throw new UserError(obstacle);
    return released || freed;
  }

  create(dryRun = false): Promise<Json> {
    return create(this.api, this.destination, this.plan.manifest, dryRun);
  }

  bind(existing: Bucket, dryRun = false): Promise<void> {
    return patch(this.api, existing, { spec: this.plan.adopter.binding(this.plan.bucketId) }, dryRun);
  }

  async adopt(): Promise<'created' | 'patched'> {
    let existing = await this.read(this.destination);
    if (!existing) {
      try {
        await this.handBack(await this.create());
        return 'created';
      } catch (error) {
        existing = hasStatus(error, 409) ? await this.read(this.destination) : undefined;
        if (!existing) throw error;
      }
    }
    await this.adoptInto(existing);
    return 'patched';
  }

  /** Resolves to undefined once the operator has adopted the bucket, or else to why it has not. */
  async failure(timeoutMs: number): Promise<string | undefined> {
    const started = Date.now();
    const patience = Math.min(timeoutMs, SILENCE_MS);
    let lastQuiet = started;
    for (;;) {
      const object = await this.read(this.destination);
      if (!object) return 'it has been deleted again';
      const bucket = readObject(this.destination.type, object);
      const { lastError } = bucket.report;
      const conflict = conflictWith(bucket, this.destination);
      if (conflict !== undefined || this.isConfirmed(bucket, object)) return conflict;
      // A collision with this very bucket dates from before the patch.
      if (lastError === '' || this.plan.adopter.collidesWith(lastError) === this.plan.bucketId)
        lastQuiet = Date.now();
      if (Date.now() - started > patience || Date.now() - lastQuiet > ERROR_MS)
        return unconfirmed(bucket, patience);
      await sleep(POLL_MS);
    }
  }

  private isConfirmed({ bucketId, report }: Bucket, object: Json): boolean {
    return bucketId !== '' && report.lastError === '' && (this.plan.adopter.claims?.isReady(object) ?? true);
  }

  /** A pipeline got there first, or an earlier run did. */
  private async adoptInto(object: Json): Promise<void> {
    const bucket = readObject(this.destination.type, object);
    const conflict = conflictWith(bucket, this.destination);
    const remedy = this.plan.adopter.claims
      ? ''
      : `. To get the data back under another name, add ${ELSEWHERE}`;
    if (conflict) throw new UserError(conflict + remedy);
    const binding = this.plan.adopter.binding(this.plan.bucketId);
    const isOurCreate = (entry: unknown): boolean =>
      textAt(entry, 'manager') === GUARD_NAME &&
      Object.keys(recordAt(entry, 'fieldsV1', 'f:spec')).some(
        (key) => at(binding, key.slice(2)) === undefined,
      );
    if (listAt(object, 'metadata', 'managedFields').some(isOurCreate)) await this.handBack(object);
    else await this.bind(bucket);
  }

  private handBack(object: Json): Promise<void> {
    const { type } = this.destination;
    return handBack(this.api, readObject(type, object), this.plan.managedFields, type.adoptedIdPath);
  }

  private read(ref: Ref): Promise<Json | undefined> {
    return this.api.find(typePath(this.destination.type, ref));
  }

  private async bucketAt(ref: Ref): Promise<Bucket | undefined> {
    const object = await this.read(ref);
    return object && readObject(this.destination.type, object);
  }
}

function unconfirmed({ report, type }: Bucket, patience: number): string {
  const { operator } = type.words;
  if (report.lastError !== '') return `${operator} says: ${quoted(report.lastError)}`;
  return `${operator} has not confirmed it in ${formatDuration(patience)}, and may be down`;
}
