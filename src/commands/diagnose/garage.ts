// The checks that concern garage-operator alone.
import type { KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { at, listAt, textAt, type Json } from '../../model/json.js';
import { readObject } from '../../model/read.js';
import { resourceName } from '../../model/resource-type.js';
import { GARAGE_BUCKET } from '../../providers/garage/resources.js';
import { DEFINITION } from '../../providers/index.js';
import type { Controller } from './controllers.js';
import { deadWebhookOn, reviveRemedies } from './dead-webhooks.js';
import { fail, ok, type Result } from './result.js';

const INSTALL = 'Install garage-operator in a release after v0.7.5, and apply its CRDs.';

export const GARAGE_OPERATOR: Controller = {
  what: 'the operator',
  labels: [['app.kubernetes.io/name', 'garage-operator']],
  *check(deployment: Json) {
    for (const container of listAt(deployment, 'spec', 'template', 'spec', 'containers')) {
      const [, tag, minor, patch] =
        /garage-operator[^/:]*:(v?0\.(\d+)\.(\d+))/.exec(textAt(container, 'image')) ?? [];
      if (tag === undefined || Number(minor) * 1000 + Number(patch) > 7005) continue;
      const text = `The operator is ${tag}, which rewrites Retain to Delete. The guard refuses that, and the operator stalls.`;
      yield fail(text, 'Upgrade garage-operator to a release after v0.7.5.');
    }
  },
};

/** `deadOnCreate` is a webhook that the probes found dead. */
export async function* checkGarage(api: KubeApi, deadOnCreate: string | undefined): AsyncIterable<Result> {
  const crd = await api.find(typePath(DEFINITION, { name: resourceName(GARAGE_BUCKET) }));
  const stored = listAt(crd, 'spec', 'versions').find((version) => at(version, 'storage') === true);
  if (!stored) return;
  const spec = at(stored, 'schema', 'openAPIV3Schema', 'properties', 'spec');
  yield at(spec, 'properties', 'deletionPolicy') === undefined
    ? fail('The GarageBucket CRD has no deletionPolicy, so no bucket can be switched to Retain.', INSTALL)
    : ok('The GarageBucket CRD has deletionPolicy.');

  const dead = deadOnCreate ?? (await deadOnUpdate(api, textAt(stored, 'name')));
  yield dead === undefined
    ? ok("No dead webhook of the operator's blocks recovery.")
    : fail(
        `The webhook ${dead} is down, so no GarageBucket can be updated, not even to Retain.`,
        ...(await reviveRemedies(api, dead)),
      );
}

async function deadOnUpdate(api: KubeApi, version: string): Promise<string | undefined> {
  const list = await api.find(typePath(GARAGE_BUCKET, {}, version), { query: { limit: '1' } });
  const [any] = listAt(list, 'items');
  return any === undefined ? undefined : deadWebhookOn(api, readObject(GARAGE_BUCKET, any));
}
