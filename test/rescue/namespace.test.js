import { readFileSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { saveNamespace } from '../../dist/commands/rescue/file.js';
import { deletedNamespace, wentWith } from '../../dist/commands/rescue/namespace/deletion.js';
import { NAMESPACE } from '../../dist/providers/kubernetes.js';
import { scratch } from '../support/processes.js';

const SERVER = 'https://cluster.example';
const at = (minute) => `2026-01-01T00:${minute}:00Z`;
const root = (uid, minute) => ({ time: at(minute), object: { kind: 'Namespace', name: 'prod', uid } });
const taken = (uid, minute, via) => ({
  time: at(minute),
  object: { kind: 'GarageBucket', uid },
  via: { kind: 'Namespace', name: 'prod', uid: via },
});
const terminating = (uid, minute, more) => ({ name: 'prod', uid, deletionTimestamp: at(minute), ...more });

function find({ metadata, history = [] }, folder = scratch(), server = SERVER) {
  const api = {
    server,
    find: async () => metadata && { metadata },
    async *pages() {
      yield history.map((spec) => ({
        metadata: { name: spec.object.uid },
        spec: { action: 'Deleted', ...spec },
      }));
    },
  };
  return deletedNamespace({ type: NAMESPACE, namespace: '', name: 'prod' }, api, folder);
}

const LEFTOVERS = [
  ['early', 10, 'Retained'],
  ['during', 21, 'Retained'],
  ['rebound', 21, 'Rebound'],
  ['late', 40, 'Retained'],
].map(([uid, minute, cause]) => ({ spec: { cause, releasedAt: at(minute), object: { uid } } }));
const again = { name: 'prod', uid: 'new', creationTimestamp: at(30) };

for (const [sentence, cluster, expected] of [
  [
    'a terminating namespace takes what was released since',
    { metadata: terminating('a', 20) },
    'during late',
  ],
  ['the history dates a namespace that has gone', { history: [root('a', 20)] }, 'during late'],
  [
    'of two deletions only the last counts',
    { history: [root('a', 20), root('z', '05'), taken('early', '06', 'z')] },
    'during late',
  ],
  ['without a history, every Leftover may have gone with it', {}, 'early during late'],
  [
    'what a new namespace left did not go with the old one',
    { metadata: again, history: [root('a', 20)] },
    'during',
  ],
  [
    'a record that was written late counts if the history names its object',
    { metadata: again, history: [root('a', 20), taken('late', 20, 'a')] },
    'during late',
  ],
  [
    'a namespace that was never deleted took nothing',
    { metadata: { ...again, creationTimestamp: at('01') } },
    '',
  ],
])
  t.test(sentence, async (t) => {
    const namespace = await find(cluster);
    const went = LEFTOVERS.filter((leftover) => wentWith(namespace, leftover));
    t.equal(went.map(({ spec }) => spec.object.uid).join(' '), expected);
  });

async function savedIn(folder) {
  const marks = {
    labels: { team: 'on', 'bucket-guard/protect': 'false' },
    annotations: { 'bucket-guard/approve': 'why', 'bucket-guard/approved-by': 'bob' },
  };
  const seen = await find({ metadata: terminating('a', 20, marks) }, folder);
  saveNamespace(seen.file, { ...seen, files: ['one.rescue.yaml'] }, SERVER);
  return seen.file;
}

t.test('a saved namespace keeps its labels, and loses what allowed its deletion', async (t) => {
  const folder = scratch();
  await savedIn(folder);
  const { manifest, files, since } = await find({}, folder);
  t.strictSame(manifest, {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'prod', labels: { team: 'on' } },
  });
  t.same([files, since], [['one.rescue.yaml'], Date.parse(at(20))]);
});

t.test('the file of an earlier deletion, or of another cluster, is not used', async (t) => {
  const folder = scratch();
  await savedIn(folder);
  for (const [cluster, server] of [
    [{ metadata: terminating('b', 50) }],
    [{ history: [root('b', 50)] }],
    [{}, 'https://other.example'],
  ])
    t.same((await find(cluster, folder, server)).files, []);
});

t.test('a saved namespace that is cut short is refused', async (t) => {
  const folder = scratch();
  const file = await savedIn(folder);
  writeFileSync(file, readFileSync(file, 'utf8').slice(0, -20));
  await t.rejects(find({}, folder), /prod\.rescue-namespace\.yaml is cut short/);
});
