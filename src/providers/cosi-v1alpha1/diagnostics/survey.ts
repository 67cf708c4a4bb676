// The COSI v1alpha1 drivers and sidecars that a cluster has.
import type { ClusterReader } from '../../../model/diagnostics.js';
import { listAt, recordAt, textAt, type Json } from '../../../model/json.js';
import { apiVersionOf } from '../../../model/resource-type.js';
import { accountOf, containersOf } from '../../../model/workloads.js';
import { V1ALPHA1_BUCKET } from '../resources.js';

export interface FoundDriver {
  name: string;
  /** Of its classes and Buckets. */
  parameters: Json[];
}

/** All the workloads and pods that run a sidecar as one ServiceAccount. */
export interface FoundSidecar {
  username: string;
  /** The words in their containers' commands, arguments and environment, in lower case. */
  settings: Set<string>;
  /** The words in their namespace, account and images. */
  names: Set<string>;
  deployments: Json[];
}

export interface CosiSurvey {
  drivers: FoundDriver[];
  sidecars: FoundSidecar[];
  /** The resources that could not be listed, with the cause. */
  unread: string[];
  hasAllDrivers: boolean;
  hasAllSidecars: boolean;
}

const COSI = apiVersionOf(V1ALPHA1_BUCKET);
// A mirror may put the old path in front of the name.
const SIDECAR_IMAGE = /objectstorage-sidecar([:@][^/]*)?$/;

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];

function noteDriver(drivers: Map<string, FoundDriver>, fields: unknown): void {
  const name = textAt(fields, 'driverName');
  if (name === '') return;
  const driver = drivers.get(name.toLowerCase()) ?? { name, parameters: [] };
  drivers.set(name.toLowerCase(), driver);
  driver.parameters.push(recordAt(fields, 'parameters'));
}

function settingsOf(container: unknown): string[] {
  const values = listAt(container, 'env').map((variable) => textAt(variable, 'value'));
  return [...listAt(container, 'command'), ...listAt(container, 'args'), ...values].flatMap((text) =>
    String(text)
      .toLowerCase()
      .split(/[\s="']+/),
  );
}

function noteSidecar(sidecars: Map<string, FoundSidecar>, workload: Json, plural: string): void {
  const containers = containersOf(workload);
  const images = containers.map((container) => textAt(container, 'image'));
  const hasEnded = ['Succeeded', 'Failed'].includes(textAt(workload, 'status', 'phase'));
  if (hasEnded || !images.some((image) => SIDECAR_IMAGE.test(image))) return;
  const username = accountOf(workload);
  const sidecar = sidecars.get(username) ?? {
    username,
    settings: new Set(),
    names: new Set(),
    deployments: [],
  };
  sidecars.set(username, sidecar);
  for (const word of containers.flatMap(settingsOf)) sidecar.settings.add(word);
  for (const word of [...username.split(':').slice(2), ...images].flatMap(wordsOf)) sidecar.names.add(word);
  if (plural === 'deployments') sidecar.deployments.push(workload);
}

export async function surveyCosi(reader: ClusterReader): Promise<CosiSurvey> {
  const [drivers, sidecars] = [new Map<string, FoundDriver>(), new Map<string, FoundSidecar>()];
  const unread: string[] = [];
  const each = async (apiVersion: string, plural: string, take: (object: Json) => void): Promise<void> => {
    const failure = await reader.each(apiVersion, plural, take);
    if (failure) unread.push(`${plural} (${failure})`);
  };
  await each(COSI, 'bucketclasses', (object) => noteDriver(drivers, object));
  await each(COSI, 'buckets', (object) => noteDriver(drivers, object.spec));
  const missedDrivers = unread.length;
  for (const plural of ['deployments', 'statefulsets', 'daemonsets', 'pods'])
    await each(plural === 'pods' ? 'v1' : 'apps/v1', plural, (object) =>
      noteSidecar(sidecars, object, plural),
    );
  return {
    drivers: [...drivers.values()].sort((a, b) => a.name.localeCompare(b.name)),
    sidecars: [...sidecars.values()],
    unread,
    hasAllDrivers: missedDrivers === 0,
    hasAllSidecars: unread.length === missedDrivers,
  };
}
