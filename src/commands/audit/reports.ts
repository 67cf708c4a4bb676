// The audit as OpenReports or wg-policy reports. One body serves both APIs.
import { GUARD_NAME } from '../../model/names.js';
import type { Setting } from '../../policy/request.js';
import { liveNamespaces, type Audit, type PolicyUsed } from './audit.js';
import { bucketResult, leftoverResult, OUTCOMES, type ReportResult } from './results.js';

export const REPORT_APIS = {
  openreports: { apiVersion: 'openreports.io/v1alpha1', kind: 'Report', plural: 'reports' },
  policyreport: { apiVersion: 'wgpolicyk8s.io/v1alpha2', kind: 'PolicyReport', plural: 'policyreports' },
};
export type ReportFormat = keyof typeof REPORT_APIS;

export const MANAGED_BY = 'app.kubernetes.io/managed-by';

export interface PolicyReport {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels: Record<string, string>;
    annotations: Record<string, string>;
  };
  summary: Record<string, number>;
  results: ReportResult[];
}

export interface ReportRequest {
  format: ReportFormat;
  policy: PolicyUsed;
  /** The guard's webhooks are missing. */
  isUnenforced?: boolean;
  /** Undefined if the audit is of the whole cluster. */
  namespace: string | undefined;
}

// etcd takes 1.5 MiB a request. About half leaves room for metadata, and for a smaller setting.
const MOST_BYTES = 750_000;

export async function reportsOf(
  audit: Audit,
  request: ReportRequest,
  setting: Setting,
): Promise<PolicyReport[]> {
  const { now } = setting;
  const all = [
    ...audit.items.map((item) => ({ home: item.namespace, result: bucketResult(item, request, now) })),
    ...audit.leftovers.map((item) => ({ home: item.namespace, result: leftoverResult(item, now) })),
  ];
  // With nothing to report there is still one report, since `kubectl apply` refuses an empty input.
  const homes = all.length > 0 ? all.map(({ home }) => home) : [request.namespace ?? ''];
  const live = await liveNamespaces(setting, homes);
  // A namespace that is going or gone takes no new object.
  const placeOf = (home: string): string => (live.has(home) ? home : '');
  const places = new Map<string, ReportResult[]>(homes.map((home) => [placeOf(home), []]));
  for (const { home, result } of all) places.get(placeOf(home))?.push(result);
  return [...places].flatMap(([namespace, results]) =>
    split(results).map((part, index) => reportOf(part, namespace, index, request)),
  );
}

function reportOf(
  results: ReportResult[],
  namespace: string,
  index: number,
  request: ReportRequest,
): PolicyReport {
  const { apiVersion, kind } = REPORT_APIS[request.format];
  // What one namespace has no room for must not replace the whole cluster's report.
  const of = namespace === '' && request.namespace !== undefined ? `.${request.namespace}.namespace` : '';
  return {
    apiVersion,
    kind: namespace === '' ? `Cluster${kind}` : kind,
    metadata: {
      name: `${GUARD_NAME}${index === 0 ? '' : `-${index + 1}`}${of}`,
      namespace: namespace || undefined,
      labels: { [MANAGED_BY]: GUARD_NAME },
      annotations: { 'bucket-guard/policy': request.policy.description },
    },
    summary: Object.fromEntries(
      OUTCOMES.map((outcome) => [outcome, results.filter(({ result }) => result === outcome).length]),
    ),
    results,
  };
}

/** Whether `reportsOf` could have given a report this name. */
export function isReportName(name: string): boolean {
  return new RegExp(`^${GUARD_NAME}(-\\d+)?(\\.[a-z0-9-]+\\.namespace)?$`).test(name);
}

function split(results: ReportResult[]): ReportResult[][] {
  let part: ReportResult[] = [];
  let bytes = 0;
  const parts = [part];
  for (const result of results) {
    // The API server stores each of these signs as a six-byte escape.
    const size = Buffer.byteLength(JSON.stringify(result).replace(/[<>&]/g, '\\u0000')) + 1;
    if (bytes + size > MOST_BYTES) {
      part = [];
      bytes = 0;
      parts.push(part);
    }
    part.push(result);
    bytes += size;
  }
  return parts;
}
