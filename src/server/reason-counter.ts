// Counts every reason in every answer. All of its series exist from the start, because increase() cannot see
// the first event of one that is born at 1.
import { Counter, type Registry } from 'prom-client';
import { REASONS, type Reason } from '../policy/finding.js';
import type { Ruling } from '../policy/verdict.js';

const RESULTS = [
  { decision: 'deny', would_deny: 'false' },
  { decision: 'warn', would_deny: 'false' },
  { decision: 'warn', would_deny: 'true' },
  { decision: 'audit', would_deny: 'true' },
];
const SERIES = ['false', 'true'].flatMap((dryRun) =>
  RESULTS.map((result) => ({ ...result, dry_run: dryRun })),
);

/** The outcome's place in SERIES. */
function seriesOf({ decision, finding }: Ruling, dryRun: boolean): number {
  const first = dryRun ? RESULTS.length : 0;
  if (decision === 'deny') return first;
  if (decision === 'audit') return first + 3;
  return first + (finding.refuses ? 2 : 1);
}

export class ReasonCounter {
  // prom-client checks and hashes the labels at each increment. These wait here for a scrape instead.
  private readonly pending = new Map<Reason, number[]>(
    REASONS.map((reason) => [reason, SERIES.map(() => 0)]),
  );
  private readonly counter: Counter;

  constructor(options: { name: string; help: string; registers: Registry[] }) {
    const labelNames = ['reason', 'decision', 'would_deny', 'dry_run'];
    this.counter = new Counter({ ...options, labelNames, collect: () => this.flush() });
  }

  count(outcome: Ruling, dryRun: boolean): void {
    const [counts, series] = [this.pending.get(outcome.finding.reason), seriesOf(outcome, dryRun)];
    if (counts) counts[series] = (counts[series] ?? 0) + 1;
  }

  private flush(): void {
    for (const [reason, counts] of this.pending) {
      SERIES.forEach((labels, series) => this.counter.inc({ reason, ...labels }, counts[series] ?? 0));
      counts.fill(0);
    }
  }
}
