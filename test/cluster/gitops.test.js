import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { pathOf } from '../support/api-client.js';
import { runs } from '../support/arbitraries.js';
import { findings, recipeIn, yamlOf } from '../support/check.js';
import { onCluster, onRealCrds } from '../support/cluster-test.js';
import { reasonsIn } from '../support/kubectl.js';
import { FLUX_CRD, OWN_CRDS } from '../support/crds.js';
import { bucketChart } from '../support/helm.js';
import { installGuard } from '../support/install.js';
import * as o from '../support/objects.js';
import { MAIN, must, scratch } from '../support/processes.js';

const either = (...changes) => fc.constantFrom({}, ...changes);
const version = fc.tuple(
  either(o.retain, o.noPolicy),
  either({}, o.protect, { metadata: { labels: { 'bucket-guard/protect': 'false' } } }),
  either(
    {},
    {},
    {},
    { spec: { clusterRef: { name: 'other' } } },
    { spec: { clusterRef: { namespace: 'prod' } } },
  ),
  either({ apiVersion: 'garage.rajsingh.info/v1alpha1' }),
);
const pair = fc.record({ isCosi: fc.boolean(), base: fc.option(version), head: version });

onRealCrds('check and a server-side dry run', async (t, plane) => {
  await installGuard(plane);
  await plane.namespace('prod');
  // As Flux sends it.
  const apply = (object, flags = '') =>
    plane.as('alice').request('PATCH', `${pathOf(object)}?fieldManager=pipeline&force=true${flags}`, object, {
      'content-type': 'application/apply-patch+yaml',
    });

  const seen = new Set();
  const differences = [];
  for (const [index, { isCosi, ...sides }] of fc.sample(pair, runs(100)).entries()) {
    const make = (changes) =>
      isCosi
        ? o.cosiBucket('prod', `b${index}`, o.asWritten, ...changes.slice(0, 2))
        : o.garageBucket('prod', `b${index}`, o.asWritten, ...changes);
    const [base, head] = [sides.base && make(sides.base), make(sides.head)];
    if (base) await apply(base);
    if (base && !isCosi) await plane.operator.patch(base, { status: { bucketId: o.idOf('any') } }, '/status');

    const { warnings, json } = await apply(head, '&dryRun=All');
    const server = reasonsIn([...warnings, json.message ?? ''].join('\n')).sort();
    const [before, after] = [base ? [base] : [], [head]].map((side) => [o.namespace('prod'), ...side]);
    const offline = (await findings(before, after)).map(({ reason }) => reason).sort();
    // The server stops at its first denial, where check goes on to the pipeline's own finding.
    const expected = `${offline}` === 'IdentityLocked,PolicyLocked' ? ['PolicyLocked'] : offline;
    if (`${server}` !== `${expected}`) differences.push({ base, head, server, offline });
    for (const reason of server) seen.add(reason);
  }
  t.same(differences, [], 'give the same reasons');
  t.same([...seen].sort(), [
    'BucketRetained',
    'IdentityLocked',
    'PolicyDefaulted',
    'PolicyLocked',
    'ProtectionRemoved',
  ]);
});

onCluster(
  'pipelines',
  async (t, plane) => {
    await installGuard(plane);
    await plane.namespace('prod');
    for (const program of ['flux', 'helm', 'kustomize']) plane.link(program);
    const sh = (command, input) => plane.shell('alice', command, input);
    const check = `'${process.execPath}' '${MAIN}' check`;

    await t.test(
      'flux diff kustomization shows the refusal, and so does check on kustomize build',
      async (t) => {
        const kept = o.garageBucket('prod', 'kept', o.asWritten, o.retain);
        await must(sh('kubectl apply --server-side --field-manager=kustomize-controller -f -', kept));
        const folder = scratch();
        mkdirSync(join(folder, 'app'));
        const files = {
          'base.yaml': kept,
          'app/bucket.yaml': o.merge(kept, o.noPolicy),
          'app/kustomization.yaml': { resources: ['bucket.yaml'] },
          'flux.yaml': {
            apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
            kind: 'Kustomization',
            metadata: { name: 'app', namespace: 'flux-system' },
            spec: {
              interval: '1m',
              path: './app',
              prune: true,
              sourceRef: { kind: 'GitRepository', name: 'app' },
            },
          },
        };
        for (const [name, object] of Object.entries(files)) writeFileSync(join(folder, name), yamlOf(object));
        await plane.namespace('flux-system');
        await plane.admin.create(files['flux.yaml']);
        const diff = await sh(
          `cd ${folder} && flux diff kustomization app --path app --kustomization-file flux.yaml --progress-bar=false`,
        );
        t.match(diff, { code: 2, output: /\[PolicyLocked\] GarageBucket prod\/kept/ });
        t.match(await sh(`cd ${folder} && kustomize build app | ${check} - --base base.yaml`), {
          code: 1,
          stdout: /<stdin>:1: error: \[PolicyLocked\]/,
        });
      },
    );

    await t.test(
      "the guide's Helm recipe catches Retain to Delete in a chart that states its namespace",
      async (t) => {
        const chart = bucketChart();
        const template = join(chart, 'templates/bucket.yaml');
        writeFileSync(
          template,
          readFileSync(template, 'utf8').replace(
            'metadata:',
            'metadata:\n  namespace: {{ .Release.Namespace }}',
          ),
        );
        await must(sh(`helm install media ${chart} -n prod --set policy=Retain`));
        const recipe = recipeIn('Helm')
          .replaceAll(' app ', ' media ')
          .replace('./chart', chart)
          .replace('bucket-guard check', check);
        const withPolicy = (policy) => sh(`echo 'policy: ${policy}' > values.yaml\n${recipe}`);
        t.match(await withPolicy('Delete'), { code: 1, stdout: '[PolicyLocked] GarageBucket prod/media' });
        t.match(await withPolicy('Retain'), { code: 0, stdout: '0 errors, 0 warnings' });
      },
    );

    await t.test('helm rollback past a switch to Retain is refused, with advice that works', async (t) => {
      const chart = bucketChart();
      await must(sh(`helm install app ${chart} -n prod`));
      const preview = await sh(
        `helm get manifest app -n prod > live.yaml && helm template app ${chart} -n prod --set name=new | ${check} - --base live.yaml -n prod`,
      );
      t.match(preview.stdout, '[BucketPruned] GarageBucket prod/app');

      await must(sh(`helm upgrade app ${chart} -n prod --set policy=Retain`));
      t.match(await sh('helm rollback app 1 -n prod'), {
        code: 1,
        stderr: /\[PolicyLocked\].*With Helm, upgrade with Retain set/s,
      });
      t.match(await sh(`helm upgrade app ${chart} -n prod --set policy=Retain`), {
        code: 0,
        stdout: /STATUS: deployed/,
      });
    });
  },
  { programs: ['flux', 'helm', 'kustomize'], crds: () => [...OWN_CRDS, FLUX_CRD] },
);
