// Selecting by label and showing labels, as kubectl's -l and -L do. The API server reads the selector.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { UserError } from '../../model/errors.js';
import { recordAt, textAt, type Json } from '../../model/json.js';
import { objectKey } from '../../model/objects.js';
import { CUSTOM_TYPES } from '../../providers/index.js';
import { leftoverPath } from '../../records/leftover.js';
import type { AuditItem } from './items.js';

export interface LabelOptions {
  selector?: string;
  /** The labels to show. */
  columns: string[];
}

async function labelsAt(api: KubeApi, paths: string[], labelSelector: string | undefined): Promise<Json[]> {
  for (const path of paths) {
    const found: Json[] = [];
    try {
      for await (const page of api.pages(path, { query: { labelSelector }, metadataOnly: true }))
        found.push(...page.map((object) => recordAt(object, 'metadata')));
      return found;
    } catch (error) {
      if (hasStatus(error, 400)) throw new UserError(`-l is not a label selector: ${error.message}`);
      // A lack of rights is already among the audit's gaps.
      if (!hasStatus(error, 404) && !hasStatus(error, 403)) throw error;
    }
  }
  return [];
}

/** By objectKey: the labels of the buckets' objects and claims that match. */
async function matching(
  api: KubeApi,
  namespace: string | undefined,
  selector?: string,
): Promise<Map<string, Json>> {
  const found = new Map<string, Json>();
  for (const type of CUSTOM_TYPES.filter(({ role }) => role === 'bucket' || role === 'claim')) {
    const paths = type.versions.map((version) => typePath(type, { namespace }, version));
    for (const metadata of await labelsAt(api, paths, selector)) {
      const named = { type, namespace: textAt(metadata, 'namespace'), name: textAt(metadata, 'name') };
      found.set(objectKey(named), recordAt(metadata, 'labels'));
    }
  }
  return found;
}

/** Such a selector matches an object with no labels, so one match among a holder's objects shows nothing. */
const onlyExcludes = (selector: string): boolean =>
  selector
    .replace(/\(.*?\)/g, '')
    .split(',')
    .every((term) => /!|\snotin\s*$/.test(term));

/** `parts` gives the objectKeys of an item's claim, if it has one, and of its own object. The claim's labels come first. */
export async function withLabels(
  items: AuditItem[],
  parts: (item: AuditItem) => string[],
  api: KubeApi,
  { selector, columns, namespace }: LabelOptions & { namespace: string | undefined },
): Promise<AuditItem[]> {
  const selected = selector === undefined ? undefined : await matching(api, namespace, selector);
  const quantifier = onlyExcludes(selector ?? '') ? 'every' : 'some';
  const wanted = items.filter((item) => !selected || parts(item)[quantifier]((key) => selected.has(key)));
  if (columns.length === 0) return wanted;
  const all = await matching(api, namespace);
  const valueOf = (item: AuditItem, label: string): string =>
    parts(item)
      .map((key) => textAt(all.get(key), label))
      .find(Boolean) ?? '';
  return wanted.map((item) => ({
    ...item,
    labels: Object.fromEntries(columns.map((label) => [label, valueOf(item, label)])),
  }));
}

/** The names of the Leftovers that match. */
export async function matchingLeftovers(api: KubeApi, selector: string): Promise<Set<string>> {
  return new Set(
    (await labelsAt(api, [leftoverPath()], selector)).map((metadata) => textAt(metadata, 'name')),
  );
}
