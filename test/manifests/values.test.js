import t from 'tap';
import { renderChart } from '../../tools/chart.js';
import { needs } from '../support/cluster-test.js';
import { parseManifests } from '../support/install.js';

const base64 = (text) => Buffer.from(text).toString('base64');
const CA = base64(`-----BEGIN CERTIFICATE-----\n${'A'.repeat(64)}\n-----END CERTIFICATE-----\n`);
const ON = { enabled: true };

function render(values) {
  const objects = parseManifests(renderChart(values));
  const of = (kind) => objects.find((object) => object.kind === kind)?.spec;
  const pod = of('Deployment').template.spec;
  return {
    objects,
    of,
    pod,
    container: pod.containers[0],
    job: of('CronJob')?.jobTemplate.spec.template.spec,
  };
}

t.test('everything that reaches the pod follows its ports', needs('helm'), async (t) => {
  const ports = { webhook: 10250, metrics: 9090 };
  const { of, container } = render({ ports, networkPolicy: ON, serviceMonitor: ON });
  const numberOf = (name) => container.ports.find((port) => port.name === name).containerPort;
  t.same(container.args.slice(-2), ['--port=10250', '--metrics-port=9090']);
  t.same(
    ['startupProbe', 'readinessProbe', 'livenessProbe'].map((key) => numberOf(container[key].httpGet.port)),
    [9090, 9090, 9090],
  );
  t.same(
    of('Service').ports.map(({ name, port, targetPort }) => [name, port, numberOf(targetPort)]),
    [
      ['webhook', 443, 10250],
      ['metrics', 8080, 9090],
    ],
  );
  t.same(
    of('NetworkPolicy').ingress.map((rule) => numberOf(rule.ports[0].port)),
    [10250, 9090],
  );
  t.equal(of('ServiceMonitor').endpoints[0].port, 'metrics');
});

t.test("hostNetwork keeps the cluster's DNS, and is for the server alone", needs('helm'), async (t) => {
  const { pod, job } = render({ hostNetwork: true, reports: ON });
  t.has(pod, { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' });
  t.notOk(job.hostNetwork);
});

t.test('both pods follow the security contexts, where null removes a field', needs('helm'), async (t) => {
  const { pod, job } = render({
    reports: ON,
    podSecurityContext: { runAsUser: null, runAsGroup: null, fsGroup: null },
    securityContext: { readOnlyRootFilesystem: false, runAsUser: 1_000_730_000 },
  });
  for (const { securityContext, containers } of [pod, job]) {
    t.strictSame(securityContext, { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } });
    t.strictSame(containers[0].securityContext, {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      readOnlyRootFilesystem: false,
      runAsUser: 1_000_730_000,
    });
  }
  t.strictSame(render({ podSecurityContext: null }).pod.securityContext, {});
});

t.test('extra arguments and variables arrive as they were written', needs('helm'), async (t) => {
  const texts = [
    'a: b # c',
    '{{ .Release.Name }}',
    'one\n---\nkind: Secret\n',
    '"\'',
    'true',
    '010',
    '',
    ' é ',
    'a\n\n',
  ];
  const extraEnv = [
    { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
    ...texts.map((value, index) => ({ name: `V${index}`, value })),
  ];
  const { container } = render({ extraArgs: texts, extraEnv });
  t.strictSame(container.args.slice(-texts.length), texts);
  t.strictSame(container.env, extraEnv);
});

t.test(
  'with an existing Secret, every entry has the bundle and the guard loses its rights',
  needs('helm'),
  async (t) => {
    const wrapped = `${CA.replace(/.{76}/g, '$&\r\n')}\n`;
    const { objects, pod } = render({ tls: { existingSecret: '123', caBundle: wrapped } });
    t.same(
      objects.flatMap(({ webhooks = [] }) => webhooks.map(({ clientConfig }) => clientConfig.caBundle)),
      Array(6).fill(CA),
    );
    t.strictSame(pod.volumes.at(-1).secret, { secretName: '123' });
    t.notMatch(JSON.stringify(objects.flatMap(({ rules }) => rules ?? [])), /secrets|webhookconfigurations/);
    t.notMatch(JSON.stringify(objects), 'cert-manager');
  },
);

t.test('values that cannot work are refused with the cause', needs('helm'), async (t) => {
  const tls = (caBundle, existingSecret = 'mine') => ({ tls: { existingSecret, caBundle } });
  for (const [values, cause] of [
    [{ ports: { webhook: 8080 } }, /ports.webhook and ports.metrics are both 8080/],
    [{ ports: { metrics: 65_536 } }, /schema[^]*metrics/],
    [{ hostNetwork: true, ports: { webhook: 10250 } }, /10250 is the kubelet's/],
    [{ extraArgs: ['--port', '1'] }, /extraArgs cannot set a port/],
    [{ extraEnv: [{ name: 'A', value: 1 }] }, /schema[^]*extraEnv/],
    [tls(' \n'), /tls.existingSecret needs tls.caBundle/],
    [tls(CA, ''), /tls.caBundle needs tls.existingSecret/],
    [tls(CA, 'a\nb: c'), /schema[^]*existingSecret/],
    [tls(atob(CA)), /tls.caBundle is not base64/],
    [tls(CA.slice(1)), /tls.caBundle is not base64/],
    [tls(base64('-----END EC PRIVATE KEY-----')), /holds a private key/],
    [{ ...tls(CA), certManager: ON }, /certManager.enabled cannot be combined/],
  ]) {
    t.throws(() => renderChart(values), cause, cause.source);
  }
});
