// Every label's values come from a fixed set, apart from the object of a forced teardown.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Request } from '../policy/request.js';
import type { Verdict } from '../policy/verdict.js';
import { ALL_TYPES } from '../providers/index.js';
import { ReasonCounter } from './reason-counter.js';

const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

export class Metrics {
  readonly registry = new Registry();

  private readonly requests = new Counter({
    ...this.named('admission_requests_total', 'Admission reviews answered, by their first reason.'),
    labelNames: ['resource', 'operation', 'decision', 'reason'],
  });
  private readonly reasons = new ReasonCounter(
    this.named('admission_reasons_total', 'Denials and warnings, one for each reason in an answer.'),
  );
  private readonly duration = new Histogram({
    ...this.named('admission_duration_seconds', 'Time from a parsed review to its verdict.'),
    buckets: [0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10],
  });
  readonly forcedTeardowns = new Counter({
    ...this.named('teardown_force_drop_total', 'Objects whose guarded finalizer was dropped by force.'),
    labelNames: ['namespace', 'name', 'reason'],
  });
  readonly terminating = new Gauge({
    ...this.named('terminating_objects', 'Guarded objects that are being deleted.'),
    labelNames: ['kind', 'state'],
  });
  readonly oldestTerminating = new Gauge({
    ...this.named('oldest_terminating_seconds', 'How long the oldest of them has been terminating.'),
    labelNames: ['kind', 'state'],
  });
  readonly buckets = new Gauge({
    ...this.named('buckets', 'Buckets, by what one delete would do to their data now.'),
    labelNames: ['on_delete'],
  });
  readonly heldPurges = new Gauge({
    ...this.named('purges_held', 'Buckets whose claim is deleted, and whose purge the guard holds.'),
    labelNames: ['cause'],
  });
  readonly inventoryCurrent = new Gauge({
    ...this.named('inventory_current', '1 while the watch on the resource works, and otherwise 0.'),
    labelNames: ['resource'],
  });
  readonly info = new Gauge({
    ...this.named('info', "Always 1. The labels are the guard's version and its policy's top-level mode."),
    labelNames: ['version', 'mode'],
  });
  readonly leftovers = new Gauge({
    ...this.named('leftovers', 'Records of data or keys that may remain after their object has gone.'),
    labelNames: ['cause', 'phase'],
  });
  readonly forcedLeftovers = new Gauge({
    ...this.named(
      'forced_leftovers',
      'Released Leftovers of forced teardowns, by the object that was forced.',
    ),
    labelNames: ['namespace', 'name', 'reason'],
  });
  readonly historyWriteFailures = new Counter(
    this.named(
      'history_write_failures_total',
      'Attempts to write or trim the history that failed. Each is retried.',
    ),
  );
  readonly leftoverWriteFailures = new Counter(
    this.named('leftover_write_failures_total', 'Attempts to write a Leftover that failed. Each is retried.'),
  );
  readonly lastScan = new Gauge(
    this.named('last_scan_timestamp_seconds', 'When the terminating objects were last counted in full.'),
  );
  readonly certificateExpiry = new Gauge(
    this.named('certificate_expiry_timestamp_seconds', 'When the serving certificate expires.'),
  );
  readonly lostLogLines = new Counter(
    this.named('audit_lines_lost_total', 'Log lines dropped because standard output was blocked or closed.'),
  );
  readonly internalErrors = new Counter(
    this.named('internal_errors_total', 'Programming errors in the guard. Each is logged with its stack.'),
  );

  constructor() {
    // No sample until there is a certificate: a zero would read as "expired in 1970".
    this.certificateExpiry.remove();
    // For people's own alerts on this counter: increase() cannot see a series that is born at 1.
    for (const { plural: resource } of ALL_TYPES) {
      this.requests.inc({ resource, operation: 'UPDATE', decision: 'warn', reason: 'ProtectionRemoved' }, 0);
      this.requests.inc({ resource, operation: 'DELETE', decision: 'warn', reason: 'NotChecked' }, 0);
    }
  }

  countReview({ type, operation, dryRun }: Request, { outcomes }: Verdict, seconds: number): void {
    const first = outcomes[0];
    for (const outcome of outcomes) this.reasons.count(outcome, dryRun);
    this.requests.inc({
      resource: type?.plural ?? 'other',
      operation: OPERATIONS.includes(operation) ? operation : 'other',
      decision: first?.decision ?? 'allow',
      reason: first?.finding.reason ?? '',
    });
    this.duration.observe(seconds);
  }

  private named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `bucket_guard_${name}`, help, registers: [this.registry] };
  }
}
