// The offline check.
import assert from 'node:assert/strict';
import { yamlOf } from '../test/support/check.js';
import * as o from '../test/support/objects.js';
import { cli, MAIN, ROOT, run, scratchFile } from '../test/support/processes.js';
import { checkCost } from './check-cost.js';
import { labelled } from './fixture.js';
import { alternate, median, ratio, report, timed } from './measure.js';
import { released, RELEASED_COMMIT } from './released.js';
import { repository } from './repository.js';
import { sharedChart } from './shared-chart.js';

/** Of every ten buckets one is pruned and one is switched to Retain. */
function checking(count) {
  const base = Array.from({ length: count }, (_, i) =>
    o.garageBucket(`tenant-${i % 100}`, `bucket-${i}`, o.asWritten, labelled),
  );
  const head = base.flatMap((bucket, i) =>
    i % 10 === 1 ? [] : o.merge(bucket, i % 10 === 2 ? o.retain : {}),
  );
  const args = [
    'check',
    scratchFile('head.yaml', yamlOf(...head)),
    '--base',
    scratchFile('base.yaml', yamlOf(...base)),
  ];
  return () =>
    timed(async () =>
      assert.match((await cli(args, {})).stdout, new RegExp(`Checked ${count} objects?: 0 errors`)),
    );
}

/** As `kubectl get -o yaml` writes it, on both sides. The head lacks one bucket. */
export async function dump() {
  const item = (i) =>
    o.garageBucket(`tenant-${i % 100}`, `bucket-${i}`, labelled, { metadata: { uid: `uid-${i}` } });
  const listOf = (items) => yamlOf({ apiVersion: 'v1', kind: 'List', items });
  const sample = Array.from({ length: 1000 }, (_, i) => item(i));
  const count = Math.ceil((10 * 2 ** 20 * sample.length) / listOf(sample).length);
  const items = Array.from({ length: count }, (_, i) => item(i));
  const [base, head] = [items, items.slice(1)].map((side) => scratchFile('dump.yaml', listOf(side)));
  for (const [what, main, args, bound] of [
    ['alone', MAIN, [base], { atMost: 300 }],
    [`alone, commit ${RELEASED_COMMIT}`, released().main, [base], {}],
    ['against another', MAIN, [head, '--base', base], {}],
    [`against another, commit ${RELEASED_COMMIT}`, released().main, [head, '--base', base], {}],
  ]) {
    const { output, peakMiB } = await checkCost(main, args);
    assert.match(output, new RegExp(`Checked ${count} objects`));
    report(`peak memory for a dump of 10 MiB ${what}`, peakMiB, 'MiB', bound);
  }
}

export async function check() {
  console.log('check');
  const node = (script) => () => timed(() => run(process.execPath, ['-e', script], { cwd: ROOT }));
  const start = await alternate(21, { one: checking(1), yaml: node("import('yaml')") });
  report('one bucket', median(start.one), 'ms');
  report('start-up / a bare node that imports the YAML parser', ratio(start.one, start.yaml), 'x', {
    atMost: 3,
  });
  const sized = await alternate(5, { small: checking(1000), large: checking(10_000) });
  report('10,000 buckets against a base of 10,000', median(sized.large), 'ms');
  report('10,000 / 1,000', ratio(sized.large, sized.small), 'x', { atMost: 10 });
  await dump();
  await repository();
  await sharedChart();
}
