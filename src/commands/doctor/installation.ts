// Whether the guard is installed and trusted.
import type { KubeApi } from '../../cluster/api.js';
import { typePath, type WebhookType } from '../../cluster/paths.js';
import { fail, ok, type Checkup } from '../../model/checkup.js';
import { textAt, type Json } from '../../model/json.js';
import { GUARD_NAME, LEFTOVER_CRD } from '../../model/names.js';
import { kubectlCommand, remedy, type Remedy } from '../../model/remedy.js';
import { DEFINITION } from '../../providers/index.js';
import { bundlesOf } from '../../tls/ca-bundle.js';
import { parseCertificate } from '../../tls/source.js';
import { guardNamespace } from '../connection.js';

export function lookAtPods(namespace: string, say: string): Remedy {
  return remedy(
    say,
    kubectlCommand('-n', namespace, 'get', 'pods', '-l', `app.kubernetes.io/name=${GUARD_NAME}`),
    kubectlCommand('-n', namespace, 'logs', `deployment/${GUARD_NAME}`),
  );
}

function isValidNow(pem: string): boolean {
  const certificate = parseCertificate(pem);
  return (
    certificate !== undefined &&
    Date.parse(certificate.validFrom) <= Date.now() &&
    Date.now() < Date.parse(certificate.validTo)
  );
}

export const RESTORE: Remedy = {
  say: "Install the guard, or restore it with helm upgrade. Without Helm, first put your image and policy in a clone's install.yaml, since this replaces both:",
  run: [kubectlCommand('apply', '--server-side', '--force-conflicts', '-f', 'manifests/install.yaml')],
};

export function checkConfiguration(type: WebhookType, configuration: Json | undefined): Checkup {
  const what = `The ${type} webhook configuration`;
  const bundles = bundlesOf(configuration);
  if (bundles.length === 0) return fail(`${what} ${GUARD_NAME} is missing.`, RESTORE);
  if (bundles.every((bundle) => bundle.some(isValidNow))) return ok(`${what} trusts a valid CA.`);
  const say =
    'A running guard, or cert-manager if you use it, sets the caBundle within seconds. With tls.existingSecret, correct tls.caBundle. Otherwise see why it is not set:';
  return fail(`${what} has no valid CA in its caBundle.`, lookAtPods(guardNamespace(configuration), say));
}

export async function checkLeftoverCrd(api: KubeApi): Promise<Checkup> {
  const crd = await api.find(typePath(DEFINITION, { name: LEFTOVER_CRD }));
  if (crd && textAt(crd, 'metadata', 'deletionTimestamp') === '') return ok('The Leftover CRD is installed.');
  const state = crd ? 'being deleted' : 'missing';
  return fail(`The Leftover CRD is ${state}, so data that is left behind is not recorded.`, RESTORE);
}
