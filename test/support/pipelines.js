// Small GitOps repositories, and `check` run on a change to one without starting a process.
import { delimiter, dirname, join } from 'node:path';
import { runCheck } from '../../dist/commands/check/run.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { binary } from '../../tools/binaries.js';
import { yamlOf } from './check.js';
import * as o from './objects.js';
import { folderOf, writeFiles } from './trees.js';

process.env.PATH = [...['kustomize', 'helm'].map((name) => dirname(binary(name))), process.env.PATH].join(
  delimiter,
);

export const bucket = (name = 'data', ...changes) => o.garageBucket('prod', name, o.asWritten, ...changes);
export const namespace = (name) => o.namespace(name, { spec: null });
export const configMap = (name, data, namespace = 'flux-system') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});
export const service = (name, port = 80) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace: 'prod' },
  spec: { ports: [{ port }] },
});

export const kustomization = (resources, more) => ({
  apiVersion: 'kustomize.config.k8s.io/v1beta1',
  kind: 'Kustomization',
  resources,
  ...more,
});

export const flux = (name, path, spec = {}, metadata = {}) =>
  o.merge(
    {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name, namespace: 'flux-system' },
      spec: { interval: '10m', path, prune: true, sourceRef: { kind: 'GitRepository', name: 'flux-system' } },
    },
    { spec, metadata },
  );

/** A cluster as `flux bootstrap` leaves it, which is given those objects. */
export const cluster = (name, ...objects) => ({
  [`clusters/${name}/gotk-sync.yaml`]: flux('flux-system', `./clusters/${name}`),
  [`clusters/${name}/apps.yaml`]: objects.length > 0 ? yamlOf(...objects) : null,
});

export const REPOSITORY = 'https://example.com/fleet.git';
export const cascading = { metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] } };

export const application = (name, path, ...changes) =>
  o.merge(
    {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name, namespace: 'argocd' },
      spec: {
        source: { repoURL: REPOSITORY, path },
        destination: { server: 'https://kubernetes.default.svc', namespace: 'prod' },
      },
    },
    ...changes,
  );

export const check = (given, policy = {}) =>
  runCheck({ exclude: [], ...given }, 'default', { ...DEFAULT_POLICY, ...policy });

/** As `check HEAD --base BASE`, where head is the base with the change written over it. */
export function checkChange(files, change, exclude = [], policy = {}) {
  const [base, head] = [folderOf(files), writeFiles(folderOf(files), change)];
  return check({ paths: [head], base: [base], exclude }, policy);
}

/** As `check PATHS --base-ref HEAD` in a git repository. */
export const checkSinceCommit = (top, ...paths) =>
  check({ paths: paths.map((path) => join(top, path)), baseRef: 'HEAD' });

/** Each finding as `REASON NAME [race] [in CLUSTERS]`, with a file's name cut to its last part. */
export const brief = ({ findings }) =>
  findings
    .map(({ reason, namespace, name, race, clusters }) =>
      [
        reason,
        namespace ? `${namespace}/${name}` : name.split('/').at(-1),
        race && 'race',
        clusters && `in ${clusters}`,
      ]
        .filter(Boolean)
        .join(' '),
    )
    .sort();

export async function withPath(path, work) {
  const saved = process.env.PATH;
  process.env.PATH = path;
  try {
    return await work();
  } finally {
    process.env.PATH = saved;
  }
}
