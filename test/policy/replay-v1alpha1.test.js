import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { REFUSING, UNLISTED } from '../support/cosi-v1alpha1/objects.js';
import { UPSTREAM } from '../support/crds.js';
import { judge, repair } from '../support/judge.js';
import * as o from '../support/objects.js';

const folder = join(UPSTREAM, 'cosi-v1alpha1/reviews');
const skip = !existsSync(folder) && 'no recorded reviews beside this clone';
const KINDS = ['Bucket', 'BucketClaim', 'BucketAccess', 'Namespace'];

/** What the recorded request made of its object, or undefined if that has gone. */
function afterwards({ operation, object, oldObject }) {
  const next = operation === 'DELETE' ? o.merge(oldObject, o.terminating) : object;
  const isHeld = next.kind === 'Namespace' || next.metadata.finalizers?.length > 0;
  return next.metadata.deletionTimestamp && !isHeld ? undefined : next;
}

/** Judges each request of a run against the cluster as the earlier ones left it. Returns what was refused or patched. */
async function replay(file, cosiDrivers) {
  const objects = new Map();
  const results = [];
  for (const text of readFileSync(join(folder, file), 'utf8').trim().split('\n')) {
    const review = JSON.parse(text);
    const { request } = review;
    const { kind, metadata } = request.oldObject ?? request.object;
    if (!KINDS.includes(kind)) continue;
    const key = `${kind} ${metadata.name}`;
    if (request.oldObject) objects.set(key, request.oldObject);
    const settings = { cosiDrivers, cluster: [...objects.values()] };
    const [judged, repaired] = [await judge(review, settings), await repair(review, settings)];
    const who = request.userInfo.username.split(':').at(-1);
    if (repaired.patch) results.push(`${who} ${kind} patched`);
    else if (!judged.allowed) results.push(`${who} ${kind} ${judged.outcome}`);
    if (/garage/i.test(judged.text)) results.push(`${who} ${kind} was told of Garage`);
    if (!judged.allowed && who !== 'alice') continue;
    const next = afterwards(request);
    if (next) objects.set(key, next);
    else objects.delete(key);
  }
  return [...new Set(results)];
}

const STOPPED = {
  'access-orphan': ['alice BucketClaim patched'],
  'bucket-stripped': ['alice Bucket denied BucketBlocked'],
  'claim-stripped': ['alice BucketClaim denied ClaimHeld'],
  'edit-driver': ['alice Bucket denied IdentityLocked'],
  'edit-policy-typo': ['alice Bucket denied PolicyLocked'],
  replace: ['alice BucketAccess patched', 'alice BucketClaim patched', 'alice Bucket patched'],
  'second-claim': ['alice BucketClaim denied IdentityLocked'],
  'sidecar-down-stripped': ['alice Bucket denied BucketBlocked'],
  'two-sidecars': [
    'other-provisioner Bucket denied BucketBlocked',
    'other-provisioner BucketClaim denied ClaimHeld',
  ],
};

t.test('reviews recorded from the real controller and sidecar', { skip }, async (t) => {
  for (const file of readdirSync(folder)) {
    const run = file.replace('.jsonl', '');
    t.same(
      await replay(file, [REFUSING, UNLISTED]),
      STOPPED[run] ?? [],
      `${run}: only stranding edits are stopped`,
    );
    t.same(await replay(file, [UNLISTED]), [], `${run}: an unlisted driver is left alone`);
    const purging = await replay(file, [{ ...REFUSING, purges: true }]);
    t.same(
      purging.filter(
        (result) => !/^(alice|other-provisioner) |-controller-sa Bucket denied PurgeHeld$/.test(result),
      ),
      [],
      `${run}: of a purging driver's cleanup, the guard holds only the unconfirmed purge`,
    );
  }
});
