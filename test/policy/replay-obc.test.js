import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { UPSTREAM } from '../support/crds.js';
import { judge, repair } from '../support/judge.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';

const folder = join(UPSTREAM, 'obc/reviews');
const skip = !existsSync(folder) && 'no recorded reviews beside this clone';
const KINDS = ['ObjectBucket', 'ObjectBucketClaim', 'StorageClass', 'Namespace'];

/** What the recorded request made of its object, or undefined if that has gone. */
function afterwards({ operation, object, oldObject }) {
  const next = operation === 'DELETE' ? o.merge(oldObject, o.terminating) : object;
  const isHeld = next.kind === 'Namespace' || next.metadata.finalizers?.length > 0;
  return next.metadata.deletionTimestamp && !isHeld ? undefined : next;
}

/** As the API server does it: the mutator first, and then the rules on what that leaves. */
async function admit(review, settings) {
  const { patch } = await repair(review, settings);
  const object = patch && jsonPatch.applyPatch(review.request.object, patch, false, false).newDocument;
  const judged = await judge(
    patch ? { ...review, request: { ...review.request, object } } : review,
    settings,
  );
  return judged.allowed ? patch && 'patched' : judged.outcome;
}

/** Judges each request of a run against the cluster as the recording left it. `change` is made to every stored claim. */
async function replay(file, obcProvisioners, change = {}) {
  const objects = new Map();
  const results = { people: new Set(), controllers: new Set() };
  for (const text of readFileSync(join(folder, file), 'utf8').trim().split('\n')) {
    const review = JSON.parse(text);
    const { request } = review;
    const { kind, metadata } = request.oldObject ?? request.object;
    if (!KINDS.includes(kind)) continue;
    for (const side of ['object', 'oldObject'])
      if (kind === 'ObjectBucketClaim' && request[side]) request[side] = o.merge(request[side], change);
    const key = `${kind} ${metadata.namespace} ${metadata.name}`;
    if (request.oldObject) objects.set(key, request.oldObject);
    const result = await admit(review, { obcProvisioners, cluster: [...objects.values()] });
    if (result)
      results[request.userInfo.username === 'alice' ? 'people' : 'controllers'].add(`${kind} ${result}`);
    if (request.operation === 'CREATE' && objects.has(key)) continue;
    const next = afterwards(request);
    if (next) objects.set(key, next);
    else objects.delete(key);
  }
  return { people: [...results.people], controllers: [...results.controllers] };
}

const [HELD, PUT_BACK] = ['ObjectBucket denied PurgeHeld', 'ObjectBucket patched'];

// With every claim confirmed:
const SHARED = { people: ['ObjectBucketClaim denied BucketShared'], controllers: [HELD] };
const STRIPPED = { people: ['ObjectBucket denied BucketBlocked'] };
const LOCKED = { people: ['ObjectBucket denied PolicyLocked'] };
const REVERTED = { controllers: [PUT_BACK] };
const STOPPED = {
  // The second claim is a stranger to the bucket, so its label confirms nothing.
  'claim-stripped-generated': {
    people: ['ObjectBucketClaim denied ClaimHeld', 'ObjectBucketClaim denied DeleteProtected'],
    controllers: [HELD],
  },
  'claim-stripped': { people: ['ObjectBucketClaim denied ClaimHeld'] },
  'class-replaced-delete': REVERTED,
  'name-collision': SHARED,
  'noobaa-name-collision': SHARED,
  'noobaa-ob-stripped-restart': STRIPPED,
  'ob-stripped-restart': STRIPPED,
  'ob-stripped': STRIPPED,
  'policy-removed': LOCKED,
  'policy-typo': LOCKED,
  'second-claim': SHARED,
  'switch-revert-refused': REVERTED,
  'switch-then-quota': REVERTED,
  'switch-then-restart': REVERTED,
};

t.test('reviews recorded from the real library', { skip }, async (t) => {
  for (const file of readdirSync(folder)) {
    const run = file.replace('.jsonl', '');
    const expected = { people: [], controllers: [], ...STOPPED[run] };
    const unconfirmed = await replay(file, b.LISTED);
    t.same(await replay(file, b.LISTED, b.confirmed), expected, `${run}: a confirmed claim meets only these`);
    t.same(
      unconfirmed.controllers.filter((result) => ![HELD, PUT_BACK].includes(result)),
      [],
      `${run}: a controller is refused nothing but the purge`,
    );
    t.same(
      await replay(file, [b.UNLISTED]),
      { people: [], controllers: [] },
      `${run}: an unlisted provisioner is left alone`,
    );
  }
});
