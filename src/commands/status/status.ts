// What is stuck: terminating objects and namespaces, and buckets that have failed.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { isServed } from '../../cluster/discovery.js';
import { mapLimited } from '../../cluster/limit.js';
import { consult } from '../../inventory/view.js';
import { homeOf } from '../../model/holder.js';
import type { Resource } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import { explainCommand } from '../../model/remedy.js';
import type { ResourceType } from '../../model/resource-type.js';
import { waited } from '../../model/state.js';
import type { View } from '../../model/view.js';
import { withContext } from '../../policy/evaluate.js';
import type { Context } from '../../policy/request.js';
import { CUSTOM_TYPES } from '../../providers/index.js';
import { NAMESPACE } from '../../providers/kubernetes.js';
import { show } from '../../text/line.js';
import { count } from '../../text/printable.js';
import type { Connection } from '../connection.js';
import { diagnoseAll, hasDiagnosis, type Diagnosis } from '../diagnose/diagnosis.js';
import { remarkOn } from '../diagnose/providers.js';
import { unlistedAmong } from '../diagnose/unlisted.js';

export interface StatusReport {
  /** The longest wait first, but namespaces last. */
  items: Diagnosis[];
  warnings: string[];
}

interface TypeListing {
  type: ResourceType;
  /** Of any driver, since the policy decides which are shown. */
  stuck: Resource[];
  failure: Error | undefined;
}

const LISTED_TYPES = CUSTOM_TYPES.filter(hasDiagnosis);

function listStuck(type: ResourceType, namespace: string | undefined, context: Context): TypeListing {
  const { value, stale } = context.view.checking(() =>
    context.view.list(type, type.namespaced ? namespace : undefined),
  );
  const stuck = value
    .filter((object) => namespace === undefined || homeOf(object, context) === namespace)
    .filter((object) => object.terminating || remarkOn(object, context)?.failure);
  return { type, stuck, failure: stale?.cause };
}

/** Someone who may not read namespaces is shown none. */
function stuckNamespaces(items: Diagnosis[], namespace: string | undefined, view: View): Diagnosis[] {
  const all = namespace === undefined ? view.list(NAMESPACE) : [view.namespace(namespace) ?? []].flat();
  const holders = new Map(items.toReversed().map(({ object }) => [object.namespace, object]));
  return all
    .filter(({ terminating }) => terminating)
    .map((object) => {
      const holder = holders.get(object.name);
      const step = holder
        ? `finish ${show(holder)} first, or rescue the namespace`
        : 'see what else holds it, with explain';
      return {
        object,
        state: holder ? 'Held' : 'Pending',
        step,
        remedies: [],
        next: [explainCommand(object)],
      };
    });
}

/** Someone confined to a namespace may not list cluster-scoped buckets, and still gets the rest. */
async function unreadWarnings(listings: TypeListing[], api: KubeApi): Promise<string[]> {
  if (listings.every(({ failure }) => !failure)) return [];
  // A forbidden list reads as empty if its type is optional, or if the cluster lacks the type.
  const wasRead = await mapLimited(
    listings,
    async ({ type, failure }) => !failure && !type.isOptional && isServed(api, type),
  );
  return listings.flatMap(({ type, failure }) => {
    if (!failure) return [];
    if (!hasStatus(failure, 403) || !wasRead.includes(true)) throw failure;
    return `no ${type.kind} is shown: ${failure.message}`;
  });
}

/** `namespace` is undefined for all of them. */
export async function findStuck(
  connection: Connection,
  namespace: string | undefined,
): Promise<StatusReport> {
  const { api, setting, policyAssumed, spelling } = connection;
  const listings = await withContext(setting, (context) =>
    LISTED_TYPES.map((type) => listStuck(type, namespace, context)),
  );
  const warnings = await unreadWarnings(listings, api);
  const stuck = listings.flatMap((listing) => listing.stuck);
  stuck.sort((a, b) => waited(b, setting.now) - waited(a, setting.now));
  if (policyAssumed !== undefined && stuck.length > 0)
    warnings.push(
      `the default policy was assumed, because ${policyAssumed}. The installed one may cover other drivers, or allow forcing at another time`,
    );
  const [covered, unlisted] = await withContext(
    setting,
    (context) =>
      [
        stuck.filter((object) => isCovered(object, context)),
        unlistedAmong(stuck, context, spelling),
      ] as const,
  );
  for (const [how, { length }] of unlisted)
    warnings.push(`not covered, and not shown: ${count(length, 'terminating object')}. ${how}`);
  const items = await diagnoseAll(covered, connection);
  const namespaces = await consult(setting.source, (view) => stuckNamespaces(items, namespace, view));
  return { items: [...items, ...namespaces], warnings };
}
