import t from 'tap';
import { csvCell } from '../../dist/commands/audit/csv.js';
import { renderChart } from '../../tools/chart.js';
import { needs } from '../support/cluster-test.js';
import { parseManifests } from '../support/install.js';

t.test('a CSV cell is text, whatever it starts with or holds', async (t) => {
  const cells = [
    ['backups', 'backups'],
    ['=1+1', "'=1+1"],
    ['+1', "'+1"],
    ['-1', "'-1"],
    ['@SUM(A1)', "'@SUM(A1)"],
    ['  =1', "'  =1"],
    ['＝1', "'＝1"],
    ['a;=1', `"a;'=1"`],
    ['a,"b"', '"a,""b"""'],
    ['\t=1\r\n\u202e', '\\u{9}=1\\u{d}\\u{a}\\u{202e}'],
    ['1234567890123456e7', "'1234567890123456e7"],
    [259, '259'],
    [null, ''],
  ];
  t.same(
    cells.map(([value]) => [value, csvCell(value)]),
    cells,
  );
});

t.test('the CronJob for reports', needs('helm'), async (t) => {
  const render = (values) => parseManifests(renderChart(values));
  await t.test('is left out when its values are absent', async (t) => {
    t.notOk(render({ reports: null }).some(({ metadata }) => metadata.name === 'bucket-guard-reports'));
  });

  await t.test("runs the guard's image, in pods that none of the guard's selectors match", async (t) => {
    const objects = render({
      reports: { enabled: true, schedule: '@daily' },
      networkPolicy: { enabled: true },
      podLabels: { 'app.kubernetes.io/name': 'bucket-guard' },
    });
    const spec = (kind) => objects.find((object) => object.kind === kind).spec;
    const pod = spec('CronJob').jobTemplate.spec.template;
    const selectors = [
      spec('Service').selector,
      spec('Deployment').selector.matchLabels,
      spec('PodDisruptionBudget').selector.matchLabels,
      spec('NetworkPolicy').podSelector.matchLabels,
    ];
    const matches = (labels) =>
      Object.entries(labels).every(([key, value]) => pod.metadata.labels[key] === value);
    t.same(selectors.filter(matches), []);
    t.equal(pod.spec.containers[0].image, spec('Deployment').template.spec.containers[0].image);
    t.equal(spec('CronJob').schedule, '@daily');
  });
});
