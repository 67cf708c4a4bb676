// `check --base-ref` on many Argo CD Applications that share one chart.
import assert from 'node:assert/strict';
import { MAIN } from '../test/support/processes.js';
import { BUCKETS, chart, chartApplication } from '../test/support/charts.js';
import * as o from '../test/support/objects.js';
import { git, repositoryOf, writeFiles } from '../test/support/trees.js';
import { binary } from '../tools/binaries.js';
import { checkCost, costOf, counting } from './check-cost.js';
import { report, scaled } from './measure.js';

const APPLICATIONS = scaled(300);
const ARGS = ['.', '--base-ref', 'HEAD'];
// Each Application once for the base, and once for the head.
const HELM_ALONE = `for side in base head; do for values in env/*.yaml; do
  "$1" template web chart --namespace prod --values "$values" > /dev/null
done; done`;

function fleet() {
  const files = chart('chart', {});
  for (let i = 0; i < APPLICATIONS; i++) {
    const name = `app-${i}`;
    files[`argo/${name}.yaml`] = o.merge(chartApplication({ valueFiles: [`/env/${name}.yaml`] }), {
      metadata: { name },
    });
    files[`env/${name}.yaml`] = { buckets: [name] };
  }
  return repositoryOf(files);
}

export async function sharedChart() {
  console.log(`${APPLICATIONS} Applications on one chart`);
  const cwd = writeFiles(fleet(), { 'env/app-1.yaml': { buckets: [] } });
  const helm = counting('helm');
  const one = await checkCost(MAIN, ARGS, { cwd, env: helm.env });
  assert.match(one.output, /BucketPruned.*app-1 /);
  report('one is changed: CPU time', one.cpuMs, 'ms');
  report('one is changed: runs of helm, for its two sides', helm.count(), '', { atMost: 2 });

  git(cwd, 'reset', '-q', '--hard');
  writeFiles(cwd, { 'chart/templates/buckets.yaml': `${BUCKETS}# A comment.\n` });
  const all = await checkCost(MAIN, ARGS, { cwd });
  assert.match(all.output, new RegExp(`Checked ${APPLICATIONS} objects: 0 errors, 0 warnings`));
  const alone = await costOf(HELM_ALONE, [binary('helm')], { cwd });
  report('the chart is changed: CPU time', all.cpuMs, 'ms');
  report('the chart is changed: against helm template alone', all.cpuMs / alone.cpuMs, 'x', { atMost: 2 });
}
