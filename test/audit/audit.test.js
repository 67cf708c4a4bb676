// One control plane, on which no guard runs: `audit` only reads.
import { existsSync } from 'node:fs';
import { collect } from '../../dist/commands/audit/audit.js';
import { reportsOf } from '../../dist/commands/audit/reports.js';
import { KubeApi } from '../../dist/cluster/api.js';
import { loadKubeconfig } from '../../dist/cluster/kubeconfig.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { ListedSource } from '../../dist/inventory/listed.js';
import { renderChart } from '../../tools/chart.js';
import { onCluster } from '../support/cluster-test.js';
import { parseManifests } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, MAIN, must, scratchFile } from '../support/processes.js';
import { hasUpstream, leftover, ownReportCrds, REPORT_APIS, upstreamReportCrds } from './shared.js';

const ACCOUNT = 'system:serviceaccount:bucket-guard:bucket-guard-reports';
const APPLY = 'kubectl apply --server-side -f -';
const policy = { mode: 'warn', namespaces: [{ match: ['prod'], mode: 'enforce' }] };

const STORED = [
  o.garageBucket('prod', 'empty'),
  o.garageBucket('prod', 'full', o.full),
  o.garageBucket('prod', 'ledger', o.protect),
  o.garageBucket('prod', 'retained', o.retain),
  o.claim('prod', 'media', o.protect),
  o.cosiBucket('prod', 'media'),
  o.shadow('media', o.full),
  o.cosiBucket('prod', 'foreign', { spec: { driverName: 'other.example.com' } }),
  o.garageBucket('dev', 'labelled', o.protect),
  o.garageBucket('closing', 'stuck', o.full, o.terminating),
  o.cosiBucket('gone', 'archive', o.retain),
];

const outcomes = ({ items }) => items.map((item) => `${item.namespace}/${item.name} ${item.onDelete}`);
const keyOf = ({ metadata: { namespace = '', name } }) => `${namespace}/${name}`;

onCluster(
  'audit',
  async (t, plane) => {
    const run = (line, user = 'alice') => plane.cli(user, ['audit', ...line.split(' ')]);
    const json = async (line, user) => JSON.parse((await run(`${line} -o json`, user)).stdout);
    const apply = (items, flags = '') =>
      must(plane.shell('admin', `${APPLY} ${flags}`, { apiVersion: 'v1', kind: 'List', items }));

    /** Installs the chart but for its webhooks, and resolves to a function that runs its CronJob's command. */
    async function install(format) {
      const chart = parseManifests(renderChart({ policy, reports: { enabled: true, format } }));
      await apply(chart.filter(({ webhooks }) => !webhooks));
      await plane.serviceAccount(ACCOUNT);
      const find = (kind) => chart.find((object) => object.kind === kind);
      const pod = find('CronJob').spec.jobTemplate.spec.template;
      const file = scratchFile('policy.yaml', find('ConfigMap').data['policy.yaml']);
      const args = pod.spec.containers[0].args.map((arg) =>
        arg.replace('/etc/bucket-guard/policy.yaml', file),
      );
      const account = `system:serviceaccount:bucket-guard:${pod.spec.serviceAccountName}`;
      return Object.assign(() => plane.cli(account, args), { pod });
    }

    async function reportsIn(format) {
      const { apiVersion, kind } = REPORT_APIS[format];
      const lists = [`Cluster${kind}`, kind].map((kind) => plane.admin.list({ apiVersion, kind }));
      return (await Promise.all(lists)).flat();
    }

    const restricted = { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } };
    await plane.admin.create(o.namespace('bucket-guard', restricted));
    await Promise.all(['prod', 'dev', 'closing'].map((name) => plane.namespace(name)));
    await Promise.all(STORED.map((object) => plane.operator.arrange(object)));
    await plane.admin.delete(o.namespace('closing'));

    await t.test('says that it assumed the default policy where no guard is installed', async (t) => {
      const { code, stdout, stderr } = await run('-A -o json');
      t.has(JSON.parse(stdout), { policy: { source: 'assumed' }, complete: true });
      t.match(stderr, /default is assumed/);
      t.equal(code, 0);
    });

    let job = await install('openreports');
    await eventually('Leftovers to be served', () => plane.admin.create(leftover('gone', 'old')));
    await plane.admin.create(leftover('prod', 'forced', { cause: 'Forced', why: '=1+1,"x"\n\u202e\u009b' }));

    await t.test("lists each bucket once, by its own namespace's policy", async (t) => {
      const found = await json('-A');
      t.same(outcomes(found), [
        'closing/stuck blocked',
        'dev/labelled destroyed',
        'gone/archive kept',
        'prod/empty destroyed',
        'prod/full blocked',
        'prod/ledger refused',
        'prod/media refused',
        'prod/retained kept',
      ]);
      t.has(found.items[0], { state: 'Blocked', mode: 'warn', protection: 'none' });
      t.has(found.items[6], { kind: 'Bucket', protectedBy: ['BucketClaim prod/media'], objectCount: 259 });
      t.same(
        found.leftovers.map(({ name }) => name),
        ['old', 'forced'],
      );
      t.has(found, { summary: { buckets: 8, destroyed: 2, notCovered: 1 }, policy: { source: 'installed' } });
    });

    await t.test('shows what another policy would give, and keeps to a namespace', async (t) => {
      const found = await json(`-n prod --config ${scratchFile('strict.yaml', 'protectByDefault: true')}`);
      t.has(found.summary, { buckets: 5, refused: 5, leftovers: 1 });
      t.has(found.items[0], { name: 'empty', protection: 'default' });
    });

    await t.test("prints users' text as text, and no progress into a pipe", async (t) => {
      const [text, csv, asJson] = await Promise.all(['text', 'csv', 'json'].map((as) => run(`-A -o ${as}`)));
      t.match(text.stdout, /^prod +GarageBucket +full +Delete +none +enforce +Live +259 +blocked$/m);
      t.match(
        text.stdout,
        '8 buckets in all namespaces. On delete: 2 refused, 2 kept, 2 blocked, 2 destroyed.',
      );
      t.match(csv.stdout, `,"'=1+1,""x""\\u{a}\\u{202e}\\u{9b}",`);
      t.equal(csv.stdout.trimEnd().split('\n').length, 11);
      t.notMatch(asJson.stdout, /[\u202e\u009b]/);
      t.equal(text.stderr + csv.stderr + asJson.stderr, '');
    });

    await t.test('says that nothing enforces, and then --fail-on counts no bucket as refused', async (t) => {
      t.match((await run('-A')).stdout, /Nothing enforces the policy.*no ValidatingWebhookConfiguration/);
      t.has((await json('-A')).enforcement, { installed: false });
      const { code, stdout } = await run('-n prod -l bucket-guard/protect --fail-on destroyed');
      t.equal(code, 1);
      t.match(stdout, '1 bucket would be destroyed: GarageBucket prod/ledger.');
      t.equal((await run('-n closing --fail-on destroyed')).code, 0);
      t.equal((await run('-n closing --fail-on blocked')).code, 1);
    });

    await t.test('selects by the labels of a bucket or of its claim, and shows them', async (t) => {
      const names = async (selector) => (await json(`-n prod -l ${selector}`)).items.map(({ name }) => name);
      t.same(await names('bucket-guard/protect=true'), ['ledger', 'media']);
      t.same(await names('bucket-guard/protect!=true'), ['empty', 'full', 'retained']);
      const { stdout } = await run('-n prod -L bucket-guard/protect,team');
      t.match(stdout, /ON DELETE +PROTECT +TEAM\n.* media .* refused +true\n/s);
      t.match(await run('-n prod -l a=b=c'), { code: 2, stderr: /-l is not a label selector/ });
    });

    const skip =
      !existsSync('/usr/bin/script') || process.platform !== 'linux' ? "needs util-linux's script" : false;
    await t.test('shows progress on a terminal, apart from its output', { skip }, async (t) => {
      const command = `TERM=xterm '${process.execPath}' '${MAIN}' audit -A -o json > audit.json`;
      const { stdout } = await must(plane.shell('alice', `script -qec "${command}" /dev/null`));
      t.match(stdout, /Reading the cluster: \d+ object/);
      t.equal(JSON.parse((await plane.shell('alice', 'cat audit.json')).stdout).items.length, 8);
    });

    await t.test('marks a partial list in each format, and makes no report of it', async (t) => {
      await must(
        plane.shell('admin', 'kubectl -n prod create rolebinding own --clusterrole=editor --user=nobody'),
      );
      const formats = ['text', 'csv', 'json', 'openreports'];
      const results = await Promise.all(formats.map((as) => run(`-n prod -o ${as}`, 'nobody')));
      const [text, csv, asJson, report] = results.map(({ stdout }) => stdout);
      t.same(
        results.map(({ code }) => code),
        [2, 2, 2, 2],
      );
      t.match(text, /At least 4 buckets[^]*default is assumed[^]*INCOMPLETE: not every Bucket/);
      t.match(csv, /^INCOMPLETE,,Bucket,/m);
      t.has(JSON.parse(asJson), { complete: false, gaps: [{ kind: 'Bucket' }, { kind: 'Leftover' }] });
      t.equal(report, '');
    });

    await t.test(
      "the CronJob's pod meets the restricted standard, and its account can harm no bucket",
      async (t) => {
        const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { namespace: 'bucket-guard', name: 'job' } };
        await t.resolves(plane.admin.create({ ...pod, spec: job.pod.spec }));
        await t.rejects(plane.as(ACCOUNT).patch(STORED[2], o.unprotect), { status: 403 });
        await t.rejects(plane.as(ACCOUNT).delete(STORED[0]), { status: 403 });
      },
    );

    await t.test('the CronJob names the CRDs that it lacks', async (t) => {
      t.match(await job(), {
        code: 2,
        stderr: /does not serve Report and ClusterReport.*Install their CRDs/,
      });
    });

    const PUBLISHED = ['/bucket-guard', 'dev/bucket-guard', 'prod/bucket-guard'];
    const idsIn = (reports) => reports.flatMap(({ results }) => results.map((r) => r.properties.resultID));
    await plane.installCrds(ownReportCrds('openreports'));

    await t.test(
      'the CronJob publishes a report a namespace, and one for what has none to go in',
      async (t) => {
        await must(job());
        const reports = await reportsIn('openreports');
        t.same(reports.map(keyOf), PUBLISHED);
        t.same(
          reports[0].results.map(({ resources }) => resources[0].name),
          ['stuck', 'archive', 'old'],
        );
        t.same(reports[2].summary, { pass: 3, fail: 1, warn: 2, error: 0, skip: 0 });
        t.equal(new Set(idsIn(reports)).size, 10);
      },
    );

    await t.test('a failed read changes and removes no report', async (t) => {
      const before = await reportsIn('openreports');
      await plane.operator.patch(STORED[8], o.stripped);
      await plane.admin.delete(STORED[8]);
      const role = {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: 'bucket-guard-reports' },
      };
      const { rules } = await plane.admin.get(role);
      const mayList = async () =>
        (await plane.as(ACCOUNT).request('GET', '/apis/objectstorage.k8s.io/v1alpha2/buckets')).status ===
        200;
      await plane.admin.patch(role, {
        rules: rules.filter(({ resources }) => !resources.includes('buckets')),
      });
      await eventually('the right to go', async () => !(await mayList()));
      t.match(await job(), { code: 2, stderr: /not every Bucket could be read/ });
      t.same(await reportsIn('openreports'), before);
      await plane.admin.delete(role);
      await apply([{ ...role, rules }]);
      await eventually('the right to be back', mayList);
    });

    await t.test(
      'the next run removes only its own stale reports, and a new count keeps its ID',
      async (t) => {
        const [, , before] = await reportsIn('openreports');
        const other = (name, labels) => ({
          ...REPORT_APIS.openreports,
          metadata: { namespace: 'dev', name, labels },
        });
        await plane.admin.create(other('bucket-guard-2'));
        await plane.admin.create(other('copy', before.metadata.labels));
        await plane.operator.patch(STORED[1], { status: { quotaUsage: { objectCount: 300 } } }, '/status');
        await must(job());
        const after = await reportsIn('openreports');
        t.same(after.map(keyOf), ['/bucket-guard', 'dev/bucket-guard-2', 'dev/copy', 'prod/bucket-guard']);
        t.equal(after[3].results[1].properties.objectCount, '300');
        t.same(idsIn([after[3]]), idsIn([before]));
      },
    );

    await t.test("another's report of the same name is left alone, and fails the run", async (t) => {
      const bucket = await plane.admin.create(o.garageBucket('dev', 'new', o.asWritten));
      const theirs = await plane.admin.create({
        ...REPORT_APIS.openreports,
        metadata: { namespace: 'dev', name: 'bucket-guard' },
      });
      t.match(await job(), {
        code: 2,
        stdout: 'Wrote 2 reports',
        stderr: 'cannot write report dev/bucket-guard',
      });
      t.same(await plane.admin.get(theirs), theirs);
      await Promise.all([bucket, theirs].map((object) => plane.admin.delete(object)));
    });

    await t.test('a change of format removes the reports in the old one', async (t) => {
      await plane.installCrds(ownReportCrds('policyreport'));
      job = await install('policyreport');
      await must(job());
      t.same((await reportsIn('policyreport')).map(keyOf), ['/bucket-guard', 'prod/bucket-guard']);
      t.same((await reportsIn('openreports')).map(keyOf), ['dev/bucket-guard-2', 'dev/copy']);
    });

    await t.test('results past the limit of etcd are split into reports that it stores', async (t) => {
      const api = new KubeApi(await loadKubeconfig([plane.kubeconfig('admin')]));
      const setting = { policy: DEFAULT_POLICY, source: new ListedSource(api), now: Date.now() };
      const found = await collect(api, setting, 'prod');
      // The API server stores each of these signs in six bytes.
      const bucketId = '<'.repeat(5000);
      const items = Array.from({ length: 900 }, () => ({
        ...found.items[0],
        namespace: 'default',
        bucketId,
      }));
      const request = { format: 'openreports', policy: { source: 'installed', description: 'installed' } };
      const reports = await reportsOf({ items, leftovers: [] }, request, setting);
      const stored = await Promise.all(reports.map((report) => plane.admin.create(report)));
      t.ok(stored.length > 1);
      t.equal(stored.flatMap(({ results }) => results).length, 900);
    });

    async function applyBothFormats(t) {
      const printed = await Promise.all(
        Object.keys(REPORT_APIS).map((format) => must(run(`-A -o ${format}`))),
      );
      const text = printed.map(({ stdout }) => stdout).join('');
      const { stdout } = await must(
        plane.shell('admin', `${APPLY} --dry-run=server --force-conflicts -o json`, text),
      );
      const bodies = (reports) => reports.map(({ kind, summary, results }) => ({ kind, summary, results }));
      t.same(bodies(JSON.parse(stdout).items), bodies(parseManifests(text)), 'with no field dropped');
    }
    await t.test('kubectl applies both formats as printed', applyBothFormats);

    const upstream = { skip: hasUpstream ? false : "upstream's CRDs are not beside the clone" };
    await t.test("upstream's CRDs take both formats, and the CronJob's reports", upstream, async (t) => {
      const crds = upstreamReportCrds();
      await Promise.all(crds.map((crd) => plane.admin.delete(crd)));
      for (const crd of crds) await eventually('the CRD to go', async () => !(await plane.admin.get(crd)));
      await plane.installCrds(crds);
      await must(job());
      t.same((await reportsIn('policyreport')).map(keyOf), ['/bucket-guard', 'prod/bucket-guard']);
      await applyBothFormats(t);
    });
  },
  { programs: ['helm'] },
);
