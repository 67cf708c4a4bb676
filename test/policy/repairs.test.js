import t from 'tap';
import { repair } from '../support/judge.js';
import * as o from '../support/objects.js';

const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const cosi = (...changes) => o.cosiBucket('prod', 'data', ...changes);
const add = (path, value) => [{ op: 'add', path, value }];
const policy = (value) => add('/spec/deletionPolicy', value);
const strip = o.updating(bucket(), o.stripped);

// [sentence, review, outcome, patch, policy]
const CASES = [
  [
    'a dropped finalizer is put back',
    strip,
    'warned FinalizerKept',
    add('/metadata/finalizers', [o.BUCKET_FINALIZER]),
  ],
  [
    'a finalizer is put back after those of others',
    o.updating(bucket(), { metadata: { finalizers: ['example.com/a'] } }),
    'warned FinalizerKept',
    add('/metadata/finalizers/1', o.BUCKET_FINALIZER),
  ],
  ['no finalizer is put back in warn mode', strip, 'allowed', undefined, { mode: 'warn' }],
  ['no finalizer is put back in audit mode', strip, 'allowed', undefined, { mode: 'audit' }],
  [
    'no finalizer is put back for a controller',
    o.updating(bucket(), o.stripped, { user: o.OPERATOR }),
    'allowed',
  ],
  [
    'no finalizer is put back on a terminating bucket',
    o.updating(bucket(o.terminating), o.stripped),
    'allowed',
  ],
  [
    'no finalizer is put back on a cluster',
    o.updating(o.garageCluster('prod', 'garage'), o.stripped),
    'allowed',
  ],
  ['a status write is not repaired', o.updating(bucket(), o.stripped, { subResource: 'status' }), 'allowed'],
  [
    'a new COSI Bucket with no policy gets Delete, and a warning',
    o.creating(cosi(o.noPolicy)),
    'warned PolicyDefaulted',
    policy('Delete'),
  ],
  [
    'a new GarageBucket with no policy gets Delete in silence',
    o.creating(bucket(o.noPolicy)),
    'allowed',
    policy('Delete'),
  ],
  [
    'an update that omits the policy keeps the stored one, in warn mode too',
    o.updating(cosi(o.retain), o.noPolicy),
    'allowed',
    policy('Retain'),
    { mode: 'warn' },
  ],
];

for (const [sentence, review, outcome, patch, settings] of CASES) {
  t.test(sentence, async (t) => {
    const answer = await repair(review, settings);
    t.strictSame([answer.outcome, answer.patch], [outcome, patch]);
  });
}
