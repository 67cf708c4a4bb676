// What `status`, `explain` and `doctor` say of garage-operator and its COSI driver.
import { fail, gap, ok, type Checkup } from '../../model/checkup.js';
import type { ClusterReader, Diagnostics } from '../../model/diagnostics.js';
import { at, listAt, textAt } from '../../model/json.js';
import type { Policy } from '../../model/policy.js';
import { remedy } from '../../model/remedy.js';
import { apiVersionOf, resourceName } from '../../model/resource-type.js';
import type { ControllerWorkload } from '../../model/workloads.js';
import { showName, someOf } from '../../text/printable.js';
import { COSI_CONTROLLER } from '../cosi.js';
import { COSI_BUCKET, isListed } from './cosi-resources.js';
import { GARAGE_GROUP } from './operator.js';
import { aliasTakenBy, missingGrantRemedies } from './refusals.js';
import { GARAGE_BUCKET } from './resources.js';

const OPERATOR: ControllerWorkload = {
  what: 'the operator',
  labels: { 'app.kubernetes.io/name': 'garage-operator' },
  checkImage(image) {
    const [, tag, minor, patch] = /garage-operator[^/:]*:(v?0\.(\d+)\.(\d+))/.exec(image) ?? [];
    if (tag === undefined || Number(minor) * 1000 + Number(patch) > 7005) return undefined;
    const text = `The operator is ${tag}, which rewrites Retain to Delete. The guard refuses that, and the operator stalls.`;
    return fail(text, 'Upgrade garage-operator to a release after v0.7.5.');
  },
};

async function checkCrd(reader: ClusterReader): Promise<Checkup> {
  const name = resourceName(GARAGE_BUCKET);
  const crd = await reader.find('apiextensions.k8s.io/v1', 'customresourcedefinitions', { name });
  const stored = listAt(crd, 'spec', 'versions').find((version) => at(version, 'storage') === true);
  const spec = at(stored, 'schema', 'openAPIV3Schema', 'properties', 'spec');
  if (at(spec, 'properties', 'deletionPolicy')) return ok('The GarageBucket CRD has deletionPolicy.');
  return fail(
    'The GarageBucket CRD has no deletionPolicy, so no bucket can be switched to Retain.',
    'Install garage-operator in a release after v0.7.5, and apply its CRDs.',
  );
}

async function checkDrivers(reader: ClusterReader, policy: Policy): Promise<Checkup[]> {
  const drivers = new Set<string>();
  const failure = await reader.each(apiVersionOf(COSI_BUCKET), COSI_BUCKET.plural, (bucket) =>
    drivers.add(textAt(bucket, 'spec', 'driverName')),
  );
  if (failure) return [gap(`A COSI driver may have been missed. Could not list: buckets (${failure}).`)];
  const unlisted = [...drivers].filter((driver) => !isListed(driver, policy)).map(showName);
  return unlisted.length > 0
    ? [gap(`The COSI v1alpha2 buckets of ${someOf(unlisted)} are not covered.`)]
    : [];
}

export const DIAGNOSTICS: Diagnostics = {
  policyKey: 'cosiDrivers',
  async examine(reader, policy) {
    const [hasGarage, hasCosi] = await Promise.all([
      reader.isServed(GARAGE_BUCKET),
      reader.isServed(COSI_BUCKET),
    ]);
    return {
      checkups: [
        ...(hasGarage ? [await checkCrd(reader)] : []),
        ...(hasCosi ? await checkDrivers(reader, policy) : []),
      ],
      proposals: [],
      coversAny:
        hasGarage || policy.cosiDrivers.some((entry) => typeof entry === 'string' && entry !== GARAGE_GROUP),
      controllers: [...(hasGarage ? [OPERATOR] : []), ...(hasCosi ? [COSI_CONTROLLER] : [])],
    };
  },
  /** A pipeline or a restore has created a bucket again, and the old data still has its alias. */
  remark(object) {
    if (object.role !== 'bucket' || object.terminating || object.bucketId !== '') return undefined;
    const id = aliasTakenBy(object.report.lastError);
    if (id === undefined || object.type !== GARAGE_BUCKET) return undefined;
    const say = `If that is its old data, re-adopt it with Retain and spec.bucketId: ${id}, in Git too. Otherwise give it another alias.`;
    return {
      text: 'its alias is taken',
      remedies: [remedy(say)],
      failure: 'rescue it, or give it another alias',
    };
  },
  mendRefusal(refusal, bucket) {
    const remedies = missingGrantRemedies(refusal, bucket);
    return remedies && { step: 'create the missing GarageReferenceGrant', remedies };
  },
};
