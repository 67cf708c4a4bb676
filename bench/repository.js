// `check --base-ref` on a generated Flux repository, beside the released commit.
import assert from 'node:assert/strict';
import { yamlOf } from '../test/support/check.js';
import * as o from '../test/support/objects.js';
import { MAIN } from '../test/support/processes.js';
import { git, repositoryOf, writeFiles } from '../test/support/trees.js';
import { checkCost, counting } from './check-cost.js';
import { alternate, median, ratio, report } from './measure.js';
import { released, RELEASED_COMMIT } from './released.js';

const CLUSTERS = ['east', 'west', 'edge'];
const APPS = 100;
const hasBucket = (app) => app % 5 === 0;

const object = (apiVersion, kind, metadata, spec) => ({ apiVersion, kind, metadata, spec });
const kustomization = (resources, more) => ({
  apiVersion: 'kustomize.config.k8s.io/v1beta1',
  kind: 'Kustomization',
  resources,
  ...more,
});
const flux = (name, path, more) =>
  object(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    { name, namespace: 'flux-system' },
    {
      interval: '10m',
      path,
      prune: true,
      sourceRef: { kind: 'GitRepository', name: 'flux-system' },
      ...more,
    },
  );

function deployment(name, version) {
  const container = {
    name,
    image: `registry.example.com/${name}:${version}`,
    ports: [{ name: 'http', containerPort: 8080 }],
    env: ['LOG_LEVEL', 'REGION', 'CLUSTER'].map((key) => ({ name: key, value: `\${${key}}` })),
    readinessProbe: { httpGet: { path: '/ready', port: 'http' } },
    resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '256Mi' } },
  };
  return object(
    'apps/v1',
    'Deployment',
    { name },
    {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [container] } },
    },
  );
}

function baseOf(name, withBucket) {
  const backend = { service: { name, port: { name: 'http' } } };
  const files = {
    'namespace.yaml': object('v1', 'Namespace', { name }),
    'deployment.yaml': deployment(name, '1.0.0'),
    'service.yaml': object(
      'v1',
      'Service',
      { name },
      { selector: { app: name }, ports: [{ name: 'http', port: 80 }] },
    ),
    'ingress.yaml': object(
      'networking.k8s.io/v1',
      'Ingress',
      { name },
      {
        rules: [
          { host: `${name}.example.com`, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } },
        ],
      },
    ),
    ...(withBucket && { 'bucket.yaml': o.garageBucket(name, `${name}-data`, o.asWritten) }),
  };
  files['kustomization.yaml'] = kustomization(Object.keys(files));
  return Object.fromEntries(
    Object.entries(files).map(([file, content]) => [`apps/${name}/base/${file}`, content]),
  );
}

/** Each cluster has a Flux Kustomization for each app, which names the app's overlay for that cluster. */
function fleet(apps) {
  const files = {};
  const source = object(
    'source.toolkit.fluxcd.io/v1',
    'GitRepository',
    { name: 'flux-system', namespace: 'flux-system' },
    {
      url: 'https://example.com/fleet.git',
    },
  );
  for (const cluster of CLUSTERS) {
    files[`clusters/${cluster}/flux-system/gotk-sync.yaml`] = yamlOf(
      source,
      flux('flux-system', `./clusters/${cluster}`),
    );
    files[`clusters/${cluster}/flux-system/kustomization.yaml`] = kustomization(['gotk-sync.yaml']);
  }
  for (let app = 0; app < apps; app++) {
    const name = `app-${app}`;
    Object.assign(files, baseOf(name, hasBucket(app)));
    for (const cluster of CLUSTERS) {
      const overlay = `apps/${name}/${cluster}`;
      files[`clusters/${cluster}/apps/${name}.yaml`] = flux(name, `./${overlay}`, { targetNamespace: name });
      files[`${overlay}/kustomization.yaml`] = kustomization(['../base'], { replicas: [{ name, count: 2 }] });
    }
  }
  return repositoryOf(files);
}

const CLEAN = /0 errors, 0 warnings/;
const NO_INGRESS = {
  'apps/app-1/base/ingress.yaml': null,
  'apps/app-1/base/kustomization.yaml': kustomization(['namespace.yaml', 'deployment.yaml', 'service.yaml']),
};
const REMOVAL = { ...baseOf('app-5', false), 'apps/app-5/base/bucket.yaml': null };

async function measure(files, says, [small, large]) {
  for (const top of [small, large]) {
    git(top, 'reset', '-q', '--hard');
    writeFiles(top, files);
  }
  const checking = (main, cwd, env) => async () => {
    const { output, cpuMs } = await checkCost(main, ['.', '--base-ref', 'HEAD'], { cwd, env });
    assert.match(output, says);
    return cpuMs;
  };
  const kustomize = counting('kustomize');
  await checking(MAIN, small, kustomize.env)();
  const contenders = {
    now: checking(MAIN, small),
    released: checking(released().main, small),
    large: checking(MAIN, large),
  };
  return { builds: kustomize.count(), ...(await alternate(5, contenders)) };
}

export async function repository() {
  console.log(`repository of ${CLUSTERS.length} clusters and ${CLUSTERS.length * APPS} Flux Kustomizations`);
  const tops = [fleet(APPS), fleet(10 * APPS)];
  for (const [what, files, says] of [
    ['a new image', { 'apps/app-1/base/deployment.yaml': deployment('app-1', '1.0.1') }, CLEAN],
    ['a removed Ingress', NO_INGRESS, CLEAN],
    ['a removed bucket', REMOVAL, /BucketPruned.*app-5-data/],
  ]) {
    const results = await measure(files, says, tops);
    const ifHarmless = (atMost) => (says === CLEAN ? { atMost } : {});
    report(`${what}: CPU time`, median(results.now), 'ms');
    report(`${what}: builds`, results.builds, '', ifHarmless(0));
    report(
      `${what}: against commit ${RELEASED_COMMIT}`,
      ratio(results.now, results.released),
      'x',
      ifHarmless(1),
    );
    report(`${what}: ten times the repository`, ratio(results.large, results.now), 'x', { atMost: 10 });
  }
}
