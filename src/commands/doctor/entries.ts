// Whether each webhook entry is still set to get what the guard must see. A probe shows that for one request only.
import type { KubeApi } from '../../cluster/api.js';
import { typePath, type WebhookType } from '../../cluster/paths.js';
import { fail, note, ok, type Checkup } from '../../model/checkup.js';
import { at, isRecord, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { allPolicies, strictestMode, type Policy } from '../../model/policy.js';
import { webhookEntries } from '../../policy/conditions/entries.js';
import type { WebhookRule } from '../../policy/conditions/entry.js';
import { storagePartEntries } from '../../policy/conditions/storage-parts.js';
import { ALL_TYPES, STORAGE_PARTS } from '../../providers/index.js';
import { NAMESPACE } from '../../providers/kubernetes.js';
import { someOf } from '../../text/printable.js';
import { RESTORE } from './installation.js';

export const ENTRIES = ['enforce', 'advise', 'repair'] as const;
export type EntryName = (typeof ENTRIES)[number];
export type Configurations = Record<WebhookType, Json | undefined>;

export const webhookName = (entry: string): string => `${entry}.bucket-guard.internal`;

const configurationOf = (entry: EntryName, { mutating, validating }: Configurations): Json | undefined =>
  entry === 'repair' ? mutating : validating;

export function findEntry(entry: EntryName, configurations: Configurations): unknown {
  const webhooks = listAt(configurationOf(entry, configurations), 'webhooks');
  return webhooks.find((webhook) => textAt(webhook, 'name') === webhookName(entry));
}

function wantedRules(entry: EntryName, policy: Policy): WebhookRule[] {
  const isMixed = new Set(allPolicies(policy).map(({ mode }) => mode === 'enforce')).size > 1;
  return webhookEntries(ALL_TYPES)[entry === 'advise' && isMixed ? 'advise.mixed' : entry]?.rules ?? [];
}

function patternsFor(resource: string): string[] {
  const [plural = '', subresource] = resource.split('/');
  return [resource, '*/*', `${plural}/*`, subresource === undefined ? '*' : `*/${subresource}`];
}

function uncovered(webhook: unknown, wanted: WebhookRule[]): string[] {
  const holds = (rule: unknown, key: string, values: string[]): boolean =>
    listAt(rule, key).includes('*') || values.every((value) => listAt(rule, key).includes(value));
  const inScope = (rule: unknown, resource: string): boolean => {
    const namespaced = ALL_TYPES.find(({ plural }) => plural === resource.split('/')[0])?.namespaced;
    return ['', '*', namespaced ? 'Namespaced' : 'Cluster'].includes(textAt(rule, 'scope'));
  };
  return wanted.flatMap(({ apiGroups, apiVersions, operations, resources }) => {
    const rules = listAt(webhook, 'rules').filter(
      (rule) => holds(rule, 'apiGroups', apiGroups) && holds(rule, 'apiVersions', apiVersions),
    );
    const covers = (rule: unknown, operation: string, resource: string): boolean =>
      holds(rule, 'operations', [operation]) &&
      patternsFor(resource).some((pattern) => listAt(rule, 'resources').includes(pattern)) &&
      inScope(rule, resource);
    return resources.flatMap((resource) =>
      operations
        .filter((operation) => !rules.some((rule) => covers(rule, operation, resource)))
        .map((operation) => `${operation} ${resource}`),
    );
  });
}

/** As a list takes it. Empty for a selector that lets everything through. */
function selectorText(selector: unknown): string {
  const labels = Object.entries(recordAt(selector, 'matchLabels')).map(
    ([key, value]) => `${key}=${String(value)}`,
  );
  const expressions = listAt(selector, 'matchExpressions').map((expression) => {
    const [key, operator] = [textAt(expression, 'key'), textAt(expression, 'operator')];
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    return `${key} ${operator.toLowerCase()} (${listAt(expression, 'values').join(',')})`;
  });
  return [...labels, ...expressions].join(',');
}

/** Some platforms add a selector for their own namespaces, so one is a fault only where it leaves buckets out. */
async function checkNamespaceSelector(
  api: KubeApi,
  what: string,
  labelSelector: string,
  inUse: () => Promise<string[]>,
): Promise<Checkup> {
  const left = new Set(await inUse());
  for await (const page of api.pages(typePath(NAMESPACE), { query: { labelSelector } })) {
    for (const namespace of page) left.delete(textAt(namespace, 'metadata', 'name'));
  }
  const has = `${what} has the namespaceSelector ${labelSelector}`;
  return left.size === 0
    ? note(`${has}. It leaves out no namespace that has buckets today.`)
    : fail(
        `${has}, which leaves out ${someOf([...left])}.`,
        'Remove it. To exempt a namespace, give it a mode in the policy.',
      );
}

function* faultsOf(entry: EntryName, webhook: unknown, policy: Policy, enforces: boolean): Iterable<Checkup> {
  const what = `The webhook ${webhookName(entry)}`;
  const missing = uncovered(webhook, wantedRules(entry, policy));
  if (missing.length > 0) yield fail(`${what} has no rule for ${someOf(missing)}.`, RESTORE);
  const objects = selectorText(at(webhook, 'objectSelector'));
  if (objects !== '')
    yield fail(
      `${what} has the objectSelector ${objects}, so an object's labels can get it past the guard.`,
      'Remove it.',
    );
  // The chart writes one, and a request must meet them all.
  const conditions = listAt(webhook, 'matchConditions').map((condition) => textAt(condition, 'name'));
  if (conditions.length > 1)
    yield fail(
      `${what} has more matchConditions than its own: ${someOf(conditions)}.`,
      'Remove those that were added.',
    );
  const failsClosed = textAt(webhook, 'failurePolicy') === 'Fail';
  if (entry === 'enforce' && enforces && !failsClosed)
    yield fail(`The mode is enforce, but the webhook ${webhookName(entry)} fails open.`, RESTORE);
  if (entry !== 'enforce' && failsClosed)
    yield note(`${what} fails closed, so an outage of the guard blocks harmless requests too.`);
}

/** These select by label on purpose, and no probe can be sent through them. */
function* storageFaults({ mutating, validating }: Configurations): Iterable<Checkup> {
  const webhooks = [mutating, validating].flatMap((configuration) => listAt(configuration, 'webhooks'));
  for (const [entry, { rules, objectLabels }] of Object.entries(storagePartEntries(STORAGE_PARTS))) {
    const webhook = webhooks.find((one) => textAt(one, 'name') === webhookName(entry));
    const isSame =
      selectorText(at(webhook, 'objectSelector')) === selectorText({ matchLabels: objectLabels });
    if (!isSame || uncovered(webhook, rules).length > 0)
      yield fail(
        `The webhook ${webhookName(entry)} is missing or changed, so volumes may be unguarded.`,
        RESTORE,
      );
  }
}

export interface Expected {
  policy: Policy;
  /** Whether the policy is the cluster's own, or else the running guard was seen to enforce. */
  trustsMode: boolean;
  /** The namespaces that have buckets. */
  inUse: () => Promise<string[]>;
}

export async function checkEntries(
  api: KubeApi,
  configurations: Configurations,
  { policy, trustsMode, inUse }: Expected,
): Promise<Checkup[]> {
  const enforces = trustsMode && strictestMode(policy) === 'enforce';
  const results: Checkup[] = [];
  for (const entry of ENTRIES.filter((name) => configurationOf(name, configurations))) {
    const what = `The webhook ${webhookName(entry)}`;
    const webhook = findEntry(entry, configurations);
    results.push(
      ...(isRecord(webhook)
        ? faultsOf(entry, webhook, policy, enforces)
        : [fail(`${what} is missing.`, RESTORE)]),
    );
    const selector = selectorText(at(webhook, 'namespaceSelector'));
    if (selector !== '') results.push(await checkNamespaceSelector(api, what, selector, inUse));
  }
  const isWhole = configurations.validating && configurations.mutating;
  if (isWhole) results.push(...storageFaults(configurations));
  if (!isWhole || results.some(({ status }) => status === 'fail')) return results;
  return [ok("The webhooks' rules, selectors and failure policies cover what is guarded."), ...results];
}
