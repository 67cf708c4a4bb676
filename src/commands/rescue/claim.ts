// The steps of a rescue that concern the bucket's claim. Like the others, each can be repeated.
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { spell } from '../../messages/commands.js';
import type { ClaimAdopter } from '../../model/adopter.js';
import { UserError } from '../../model/errors.js';
import { listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import { refKey, type Bucket, type Claim, type Ref } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import { guardedFinalizers } from '../../model/relations.js';
import { deleteCommand } from '../../model/remedy.js';
import { formatDuration } from '../../model/time.js';
import { show } from '../../text/line.js';
import { POLL_MS } from './letting-go.js';
import { destinationOf, ELSEWHERE, type ClaimPlan, type Plan } from './plan.js';
import { create, handBack, patch, setFinalizers } from './writes.js';

export class ClaimRescue {
  readonly destination: Claim;
  private readonly bucket: Bucket;

  private constructor(
    private readonly api: KubeApi,
    private readonly adopter: ClaimAdopter,
    private readonly plan: ClaimPlan,
    whole: Plan,
  ) {
    this.destination = readObject(adopter.type, plan.manifest);
    this.bucket = destinationOf(whole);
  }

  /** Undefined for a plan with no claim. */
  static of(api: KubeApi, plan: Plan): ClaimRescue | undefined {
    return plan.adopter.claims && plan.claim && new ClaimRescue(api, plan.adopter.claims, plan.claim, plan);
  }

  /** The claim that is going with the old bucket. While it is there, its controller would delete a new one too. */
  async old(): Promise<Claim | undefined> {
    const former = await this.former();
    return former?.terminating ? former : undefined;
  }

  current(): Promise<Claim | undefined> {
    return this.claimAt(this.destination);
  }

  /** Why the claim cannot be had. `adopting` is the new bucket, if there is one already. */
  async obstacle(adopting: Bucket | undefined): Promise<string | undefined> {
    const former = await this.former();
    if (former && adopting && former.terminating)
      return `${show(former)} is being deleted, and takes the new ${show(adopting)} with it. Wait for both to go`;
    if (former && !former.terminating && refKey(former) !== refKey(this.destination))
      return `${show(former)} is live, and would still name the Bucket. Leave out --to, or once the Bucket is Retain, delete that claim:\n${spell(deleteCommand(former))}`;
    const holder = adopting?.claim && (await this.claimAt(adopting.claim));
    if (holder && refKey(holder) !== refKey(this.destination))
      return `${show(this.bucket)} has already adopted it, for ${show(holder)}`;
    return this.nameObstacle(former);
  }

  private async nameObstacle(former: Claim | undefined): Promise<string | undefined> {
    const current = await this.current();
    const conflict =
      current && !(former?.terminating && current.uid === former.uid) && this.conflictWith(current);
    return conflict ? `${conflict}. To get the data back under another claim, add ${ELSEWHERE}` : undefined;
  }

  async isDone(): Promise<boolean> {
    const claim = await this.current();
    return claim?.bucket.name === this.bucket.name && guardedFinalizers(claim).length > 0;
  }

  /** Whether the user may release it. The release itself is refused for as long as its bucket exists. */
  tryPatch(old: Claim): Promise<void> {
    return patch(this.api, old, {}, true);
  }

  create(dryRun = false): Promise<Json> {
    return create(this.api, this.destination, this.plan.manifest, dryRun);
  }

  bind(existing: Claim, dryRun = false): Promise<void> {
    return patch(this.api, existing, { spec: this.adopter.binding(this.bucket.name) }, dryRun);
  }

  async adopt(timeoutMs: number): Promise<'created' | 'patched'> {
    const isNew = await this.createIfAbsent();
    const existing = isNew ? undefined : await this.read(this.destination);
    const isOurs = isNew || this.isOurCreate(existing);
    if (existing && !isOurs) await this.bind(this.checked(existing));
    const claim = await this.waitUntilBound(timeoutMs);
    const [field] = Object.keys(this.adopter.binding(''));
    if (isOurs) await handBack(this.api, claim, this.plan.managedFields, ['spec', field ?? '']);
    // A claim that outlived its bucket has lost its finalizer, and its controller does not put that back.
    else if (guardedFinalizers(claim).length === 0)
      await setFinalizers(this.api, claim, [...claim.finalizers, ...claim.type.finalizers]);
    return isNew ? 'created' : 'patched';
  }

  private async createIfAbsent(): Promise<boolean> {
    if (await this.current()) return false;
    return this.create().then(
      () => true,
      (error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
        return false;
      },
    );
  }

  private isOurCreate(object: Json | undefined): boolean {
    const binding = this.adopter.binding('');
    return listAt(object, 'metadata', 'managedFields').some(
      (entry) =>
        textAt(entry, 'manager') === GUARD_NAME &&
        Object.keys(recordAt(entry, 'fieldsV1', 'f:spec')).some((key) => !(key.slice(2) in binding)),
    );
  }

  private async waitUntilBound(timeoutMs: number): Promise<Claim> {
    const started = Date.now();
    for (;;) {
      const object = await this.read(this.destination);
      if (!object) throw new UserError(`${show(this.destination)} has been deleted again`);
      const claim = this.checked(object);
      if (this.adopter.isReady(object)) return claim;
      if (Date.now() - started > timeoutMs)
        throw new UserError(
          `${claim.type.words.controllers} has not bound ${show(claim)} in ${formatDuration(timeoutMs)}, and may be down`,
        );
      await sleep(POLL_MS);
    }
  }

  private checked(object: Json): Claim {
    const claim = readObject(this.adopter.type, object);
    const conflict = this.conflictWith(claim);
    if (conflict) throw new UserError(conflict);
    return claim;
  }

  private conflictWith(claim: Claim): string | undefined {
    if (claim.terminating) return `${show(claim)} exists, and is being deleted`;
    if (['', this.bucket.name].includes(claim.bucket.name)) return undefined;
    return `${show(claim)} exists, and is bound to ${show(claim.bucket)}`;
  }

  /** The claim that the old bucket had, if it still names that. */
  private async former(): Promise<Claim | undefined> {
    const claim = await this.claimAt(this.plan.from);
    return claim?.bucket.name === this.plan.from.bucketName ? claim : undefined;
  }

  private async read(ref: Ref): Promise<Json | undefined> {
    return ref.name === '' ? undefined : this.api.find(typePath(this.adopter.type, ref));
  }

  private async claimAt(ref: Ref): Promise<Claim | undefined> {
    const object = await this.read(ref);
    return object && readObject(this.adopter.type, object);
  }
}
