// Makes the guard's reports in the cluster those of a complete audit: writes them, then removes the stale ones.
import { ApiError, hasStatus, type KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { apiPath } from '../../cluster/paths.js';
import { whenNotBusy } from '../../cluster/retry.js';
import { UserError } from '../../model/errors.js';
import { textAt } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import { refKey, type Ref } from '../../model/objects.js';
import { isReportName, MANAGED_BY, REPORT_APIS, type PolicyReport, type ReportFormat } from './reports.js';

export interface Published {
  written: number;
  removed: number;
  /** One namespace that refuses its report does not cost the others theirs. */
  failures: string[];
}

interface StoredReport extends Ref {
  uid: string;
  path: string;
}

function pathOf(format: ReportFormat, { namespace, name }: Partial<Ref>): string {
  const { apiVersion, plural } = REPORT_APIS[format];
  return apiPath(apiVersion, namespace ? plural : `cluster${plural}`, { namespace, name });
}

/** Those with both the guard's label and one of its names. */
async function ownReports(api: KubeApi, format: ReportFormat): Promise<StoredReport[]> {
  const { apiVersion, plural } = REPORT_APIS[format];
  const options = { query: { labelSelector: `${MANAGED_BY}=${GUARD_NAME}` }, metadataOnly: true };
  const found: StoredReport[] = [];
  for (const collection of [plural, `cluster${plural}`]) {
    for await (const page of api.pages(apiPath(apiVersion, collection), options)) {
      for (const { metadata } of page) {
        const ref = { namespace: textAt(metadata, 'namespace'), name: textAt(metadata, 'name') };
        found.push({ ...ref, uid: textAt(metadata, 'uid'), path: pathOf(format, ref) });
      }
    }
  }
  return found.filter(({ name }) => isReportName(name));
}

/** Includes those in the other format, which a change of format would leave behind for good. */
async function allOwnReports(api: KubeApi, wanted: ReportFormat): Promise<StoredReport[]> {
  const lists = (Object.keys(REPORT_APIS) as ReportFormat[]).map((format) =>
    whenNotBusy(() => ownReports(api, format)).catch((error: unknown) => {
      if (format !== wanted && (hasStatus(error, 404) || hasStatus(error, 403))) return [];
      if (!hasStatus(error, 404)) throw error;
      const { apiVersion, kind } = REPORT_APIS[format];
      throw new UserError(
        `the cluster does not serve ${kind} and Cluster${kind} in ${apiVersion}. Install their CRDs, or use the other report format`,
      );
    }),
  );
  return (await Promise.all(lists)).flat();
}

/** Resolves to the items that the API server refused, each with its answer. */
async function sendEach<T>(items: T[], send: (item: T) => Promise<unknown>): Promise<[T, ApiError][]> {
  const refused: [T, ApiError][] = [];
  await mapLimited(items, (item) =>
    whenNotBusy(() => send(item)).catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.status === 0) throw error;
      refused.push([item, error]);
    }),
  );
  return refused;
}

export async function publish(
  api: KubeApi,
  format: ReportFormat,
  reports: PolicyReport[],
): Promise<Published> {
  const stored = await allOwnReports(api, format);
  const existing = new Set(stored.map(({ path }) => path));
  const wanted = reports.map((body) => {
    const { namespace = '', name } = body.metadata;
    return { namespace, name, body, path: pathOf(format, body.metadata) };
  });
  const query = { fieldManager: GUARD_NAME };
  // A create fails on another's report of the same name, which is so left alone.
  const unwritten = await sendEach(wanted, ({ namespace, body, path }) =>
    existing.has(path)
      ? api.call('PATCH', path, { body, query })
      : api.call('POST', pathOf(format, { namespace }), { body, query }),
  );

  // Where a new report is missing, the old ones are all that there is.
  const spared = new Set(unwritten.map(([{ namespace }]) => namespace));
  const current = new Set(wanted.map(({ path }) => path));
  const stale = stored.filter(({ namespace, path }) => !current.has(path) && !spared.has(namespace));
  const refused = await sendEach(stale, ({ path, uid }) =>
    api.call('DELETE', path, { body: { preconditions: { uid } } }),
  );
  const unremoved = refused.filter(([, { status }]) => status !== 404);
  return {
    written: wanted.length - unwritten.length,
    removed: stale.length - unremoved.length,
    failures: [
      ...unwritten.map(([ref, { message }]) => `cannot write report ${refKey(ref)}: ${message}`),
      ...unremoved.map(([ref, { message }]) => `cannot remove report ${refKey(ref)}: ${message}`),
    ],
  };
}
