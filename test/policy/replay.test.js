import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { UPSTREAM } from '../support/crds.js';
import { judge, repair } from '../support/judge.js';
import * as o from '../support/objects.js';

const folder = join(UPSTREAM, 'reviews');
const skip = !existsSync(folder) && 'no recorded reviews beside this clone';

t.test('reviews recorded from the real operator', { skip }, async (t) => {
  const reviews = readdirSync(folder)
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').trim().split('\n'))
    .map((line) => JSON.parse(line));
  const by = (isPerson) =>
    reviews.filter(({ request }) => (request.userInfo.username === 'alice') === isPerson);

  await t.test('no request of a controller is refused or patched', async (t) => {
    const faults = [];
    for (const review of by(false)) {
      const [judged, repaired] = [await judge(review), await repair(review)];
      if (!judged.allowed || !repaired.allowed || repaired.patch) faults.push(review.request.uid);
    }
    t.same(faults, []);
    t.ok(by(false).length > 300);
  });

  await t.test(
    "the person's strip and her clearing of the bucket ID are refused, and nothing else",
    async (t) => {
      const outcomes = await Promise.all(by(true).map(async (review) => (await judge(review)).outcome));
      t.same(
        outcomes.filter((outcome) => outcome.startsWith('denied')),
        ['denied BucketBlocked', 'denied IdentityLocked'],
      );
    },
  );

  await t.test(
    'a manual strip is refused at every recorded moment, unless the bucket is Releasing',
    async (t) => {
      const guarded = reviews
        .map(({ request }) => request.oldObject)
        .filter((object) =>
          object?.metadata.finalizers?.some((f) => [o.BUCKET_FINALIZER, o.DRIVER_FINALIZER].includes(f)),
        );
      const allowed = [];
      for (const object of guarded)
        if ((await judge(o.updating(object, o.stripped))).allowed) allowed.push(object);
      const isReleasing = ({ kind, spec, metadata }) =>
        kind === 'GarageBucket' && spec.deletionPolicy === 'Retain' && metadata.deletionTimestamp;
      t.same(allowed, guarded.filter(isReleasing));
      t.ok(guarded.length > 200);
    },
  );
});
