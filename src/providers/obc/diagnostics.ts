// What `status`, `explain` and `doctor` say of ObjectBucketClaims.
import { fail, gap, note, ok, type Checkup } from '../../model/checkup.js';
import type { ClusterReader, Diagnostics, Proposal } from '../../model/diagnostics.js';
import { holderBehind } from '../../model/holder.js';
import { textAt, type Json } from '../../model/json.js';
import type { Policy } from '../../model/policy.js';
import { apiVersionOf, type ResourceType } from '../../model/resource-type.js';
import { absenceOf } from '../../model/view.js';
import { accountOf, checkRunning, podOf } from '../../model/workloads.js';
import { show } from '../../text/line.js';
import { showName, someOf } from '../../text/printable.js';
import { asLabel, entriesFor, isNooBaa, isRook, nameBehind, PROVISIONER_LABEL } from './provisioners.js';
import { OBJECT_BUCKET, OBJECT_BUCKET_CLAIM } from './resources.js';
import { STORAGE_CLASS } from './storage-class.js';

/** How each project installs its controller. `operator` is its Deployment's name, and its pods' `app` label in Rook. */
const PROJECTS = [
  { owns: isRook, operator: 'rook-ceph-operator', account: 'rook-ceph-system' },
  { owns: isNooBaa, operator: 'noobaa-operator', account: 'noobaa' },
];

const projectOf = (provisioner: string) => PROJECTS.find(({ owns }) => owns(provisioner));

const isOperator = (deployment: Json, operator: string): boolean =>
  textAt(deployment, 'metadata', 'name') === operator ||
  textAt(podOf(deployment), 'metadata', 'labels', 'app') === operator;

interface ProvisionerSurvey {
  provisioners: string[];
  operators: Json[];
  /** The resources that could not be listed, with the cause. */
  unread: string[];
}

/** Nothing marks a class as one for buckets, so an unknown provisioner shows only once it has a claim. */
async function survey(reader: ClusterReader, policy: Policy): Promise<ProvisionerSurvey> {
  const unread: string[] = [];
  const each = async (apiVersion: string, plural: string, take: (object: Json) => void): Promise<void> => {
    const failure = await reader.each(apiVersion, plural, take);
    if (failure) unread.push(`${plural} (${failure})`);
  };
  const eachOf = (type: ResourceType, take: (object: Json) => void) =>
    each(apiVersionOf(type), type.plural, take);
  const [usedClasses, labels, operators] = [new Set<string>(), new Set<string>(), [] as Json[]];
  await eachOf(OBJECT_BUCKET_CLAIM, (claim) => usedClasses.add(textAt(claim, 'spec', 'storageClassName')));
  await eachOf(OBJECT_BUCKET, (bucket) =>
    labels.add(textAt(bucket, 'metadata', 'labels', PROVISIONER_LABEL)),
  );
  const names = [
    ...[...labels].filter(Boolean).map(nameBehind),
    ...policy.obcProvisioners.map(({ name }) => name),
  ];
  await eachOf(STORAGE_CLASS, (one) => {
    const name = textAt(one, 'provisioner');
    if (projectOf(name) ?? (labels.has(asLabel(name)) || usedClasses.has(textAt(one, 'metadata', 'name'))))
      names.push(name);
  });
  if (names.length > 0)
    await each('apps/v1', 'deployments', (deployment) => {
      if (PROJECTS.some(({ operator }) => isOperator(deployment, operator))) operators.push(deployment);
    });
  // Of the names that share a label, the last is the surest.
  const provisioners = [...new Map(names.map((name) => [asLabel(name), name])).values()].sort();
  return { provisioners, operators, unread };
}

/** A provisioner's name starts with a namespace: NooBaa's own, or that of a Ceph cluster, which may not be Rook's. */
function controllerOf(
  name: string,
  operators: Json[],
): { username?: string; deployments: Json[]; guess?: string } {
  const project = projectOf(name);
  if (!project) return { deployments: [] };
  const namespace = /^([a-z0-9-]+)\.(?:ceph\.rook|noobaa)\.io/.exec(name)?.[1];
  const all = operators.filter((deployment) => isOperator(deployment, project.operator));
  const near = all.filter((deployment) => textAt(deployment, 'metadata', 'namespace') === namespace);
  const deployments = near.length > 0 || !isRook(name) ? near : all;
  const [only, another] = deployments;
  if (only) return another ? { deployments: [] } : { username: accountOf(only), deployments };
  return {
    username: namespace && `system:serviceaccount:${namespace}:${project.account}`,
    deployments,
    guess: `no Deployment ${project.operator} was found`,
  };
}

function checkProvisioner(
  name: string,
  operators: Json[],
  policy: Policy,
): { checkups: Checkup[]; proposal?: Proposal } {
  const { username, deployments, guess } = controllerOf(name, operators);
  const proposal: Proposal = {
    entry: { name, controller: username ?? null },
    guess: guess && username ? { field: 'controller', text: guess } : undefined,
  };
  const [shown, listed] = [showName(name), entriesFor(policy, name).map(({ controller }) => controller)];
  if (listed.length === 0) {
    const purges = projectOf(name) ? ', and it purges those that hold data' : '';
    const text = `The provisioner ${shown} is not in obcProvisioners, so its buckets are not covered${purges}.`;
    return { checkups: [gap(text)], proposal };
  }
  if (username === undefined || guess)
    return {
      checkups: [
        note(
          `${shown} is in obcProvisioners. Its controller was not found, so ${someOf(listed)} was not checked.`,
        ),
      ],
    };
  if (!listed.includes(username)) {
    const text = `The controller of ${shown} runs as ${username}, but obcProvisioners says ${someOf(listed)}, so the guard refuses its cleanup.`;
    return { checkups: [fail(text, 'Use the entry for it that is printed below.')], proposal };
  }
  const covered = ok(`${shown} is in obcProvisioners, and its controller runs as ${username}.`);
  return { checkups: [covered, ...checkRunning(`The controller of ${shown}`, deployments)] };
}

export const DIAGNOSTICS: Diagnostics = {
  policyKey: 'obcProvisioners',
  async examine(reader, policy) {
    const { provisioners, operators, unread } = await survey(reader, policy);
    const checked = provisioners.map((name) => checkProvisioner(name, operators, policy));
    const missed = `A provisioner of ObjectBucketClaims, or its controller, may have been missed. Could not list: ${unread.join(', ')}.`;
    return {
      checkups: [...checked.flatMap(({ checkups }) => checkups), ...(unread.length > 0 ? [gap(missed)] : [])],
      proposals: checked.flatMap(({ proposal }) => proposal ?? []),
      coversAny: policy.obcProvisioners.length > 0,
      controllers: [],
    };
  },
  howToCover: (provisioner, doctor) =>
    `obcProvisioners does not list ${provisioner ? showName(nameBehind(provisioner)) : 'its provisioner'}. "${doctor}" prints the entry to add`,
  remark(object, world) {
    const { view } = world;
    const named = (object.role === 'bucket' || object.role === 'claim') && object.storageClass;
    if (!named) return undefined;
    if (absenceOf(() => view.get(named), view) === 'gone') return { text: `${show(named)} is missing` };
    return object.role === 'bucket' && holderBehind(object, world)?.isGuest
      ? { text: 'brownfield, so never purged' }
      : undefined;
  },
};
