// Installs the shipped manifests on the test control plane, and stands in for the kubelet.
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { INSTALL_YAML, renderChart } from '../../tools/chart.js';
import { pathOf } from './api-client.js';
import { startGuard } from './guard-process.js';
import { sumMetric } from './http.js';
import { eventually, freePort, must, scratchFile } from './processes.js';

export const GUARD_ACCOUNT = 'system:serviceaccount:bucket-guard:bucket-guard';

const own = (apiVersion, kind, namespace) => ({
  apiVersion,
  kind,
  metadata: { name: 'bucket-guard', namespace },
});
export const VALIDATING = own('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration');
export const MUTATING = own('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration');

export const parseManifests = (text) =>
  parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter(Boolean);

/** The only changes made: the Service points at localhost, and the webhooks use that port. */
export function onLoopback(objects, port) {
  for (const object of objects) {
    if (object.kind === 'Service') object.spec = { type: 'ExternalName', externalName: 'localhost' };
    for (const webhook of object.webhooks ?? []) webhook.clientConfig.service.port = port;
  }
  return { apiVersion: 'v1', kind: 'List', items: objects };
}

/** install.yaml, or the chart if there are values. */
export async function applyManifests(plane, port, values) {
  const text = values ? renderChart(values) : readFileSync(INSTALL_YAML, 'utf8');
  if (values) await plane.namespace('bucket-guard');
  await must(
    plane.shell('admin', 'kubectl apply --server-side -f -', onLoopback(parseManifests(text), port)),
  );
}

/** Starts the server as its pod would run: the Deployment's arguments, ConfigMap and ServiceAccount. */
export async function startReplica(
  plane,
  { namespace = 'bucket-guard', args = [], server, ...options } = {},
) {
  const { spec } = (await plane.admin.get(own('apps/v1', 'Deployment', namespace))).spec.template;
  const { data } = await plane.admin.get(own('v1', 'ConfigMap', namespace));
  const account = `system:serviceaccount:${namespace}:${spec.serviceAccountName}`;
  await plane.serviceAccount(account);
  const policy = scratchFile('policy.yaml', data['policy.yaml']);
  const shipped = spec.containers[0].args.map((arg) => arg.replace('/etc/bucket-guard/policy.yaml', policy));
  const kubeconfig = `--kubeconfig=${plane.kubeconfig(account, server)}`;
  return plane.adopt(await startGuard([...shipped, kubeconfig, ...args], options));
}

const PROBES = [
  {
    apiVersion: 'garage.rajsingh.info/v1beta1',
    kind: 'GarageBucket',
    spec: { clusterRef: { name: 'garage' } },
  },
  { apiVersion: 'objectstorage.k8s.io/v1alpha1', kind: 'BucketClaim', spec: { protocols: ['S3'] } },
  { apiVersion: 'objectbucket.io/v1alpha1', kind: 'ObjectBucketClaim', spec: { storageClassName: 'any' } },
];

/** Asks with the first kind that the control plane serves. */
export async function answersProbe(plane) {
  const metadata = { name: 'probe', labels: { 'bucket-guard/probe': '' } };
  for (const probe of PROBES) {
    const path = pathOf({ ...probe, metadata: { namespace: 'default' } });
    const { status, warnings } = await plane.admin.request('POST', `${path}?dryRun=All`, {
      ...probe,
      metadata,
    });
    if (status !== 404) return warnings.some((warning) => warning.includes('[ProbeAnswered]'));
  }
  return false;
}

/** `servicePort` is where the API server calls, if something stands between it and the guard. */
export async function installGuard(plane, { values, port, servicePort, ...options } = {}) {
  port ??= await freePort();
  await applyManifests(plane, servicePort ?? port, values);
  const guard = await startReplica(plane, { port, ...options });
  await eventually('the API server to call the guard', () => answersProbe(plane));
  return guard;
}

/** How often the API server has called each entry, by its own count. */
export async function webhookCalls(plane) {
  const { text } = await plane.admin.request('GET', '/metrics');
  const count = (entry) =>
    sumMetric(text, 'apiserver_admission_webhook_admission_duration_seconds_count', {
      name: `${entry}.bucket-guard.internal`,
    });
  return {
    enforce: count('enforce'),
    advise: count('advise'),
    repair: count('repair'),
    volumes: count('volumes') + count('volumes-enforce') + count('volumes-repair'),
  };
}
