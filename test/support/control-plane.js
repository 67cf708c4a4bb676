// A real etcd, kube-apiserver and kube-controller-manager on loopback. No kubelet, so no pod ever runs.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { issueLeaf } from '../../dist/tls/issue.js';
import { binary } from '../../tools/binaries.js';
import { ApiClient } from './api-client.js';
import { COSI_CONTROLLER, OPERATOR, OPERATOR_NAMESPACE } from './objects.js';
import { cli, eventually, freePort, run, scratch, start, whenUp } from './processes.js';

// admin is a cluster admin. alice is an ordinary user, who may edit everything but holds no custom verb.
// nobody may do nothing.
const PEOPLE = {
  admin: 'system:masters',
  alice: 'developers',
  nobody: 'guests',
  'system:kube-controller-manager': 'system',
};
const RBAC = 'rbac.authorization.k8s.io';

export class ControlPlane {
  #folder = scratch();
  #processes = [];
  #clients = new Map();
  #goEnv = {};
  #args = {};

  /** Unless it is to be `realistic`, etcd does not sync to disk, and Go trades memory for speed. */
  static async start(crds, { realistic = false, apiServerArgs = [] } = {}) {
    const plane = new ControlPlane();
    if (!realistic) plane.#goEnv = { GOGC: '500' };
    await plane.#startApiServer(realistic, apiServerArgs);
    await Promise.all([plane.installCrds(crds), plane.#addUsers()]);
    return plane;
  }

  get admin() {
    return this.as('admin');
  }

  get operator() {
    return this.as(OPERATOR);
  }

  as(user) {
    return this.#clients.get(user);
  }

  /** The path of a kubeconfig for the user. `server` sends it through a proxy. */
  kubeconfig(user, server = this.server) {
    const cluster = { server, 'certificate-authority-data': Buffer.from(this.ca).toString('base64') };
    return this.#write(
      `${user}-${new URL(server).port}.kubeconfig`.replaceAll(':', '-'),
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [{ name: 'test', cluster }],
        users: [{ name: 'test', user: { token: this.as(user).token } }],
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
        'current-context': 'test',
      }),
    );
  }

  /** The environment of a user's terminal. HOME keeps the tools' caches in the scratch folder. */
  env(user) {
    const PATH = join(this.#folder, 'bin') + delimiter + process.env.PATH;
    return { PATH, KUBECONFIG: this.kubeconfig(user), HOME: this.#folder, ...this.#goEnv };
  }

  /** Runs a command line as the user would. An `input` that is not text is sent as JSON. */
  shell(user, command, input) {
    const text = typeof input === 'object' ? JSON.stringify(input) : input;
    return run('sh', ['-c', command], { env: this.env(user), input: text, cwd: this.#folder });
  }

  cli(user, args, options = {}) {
    return cli(args, { cwd: this.#folder, ...options, env: { ...this.env(user), ...options.env } });
  }

  /** Puts a program on the PATH of `shell`. */
  link(name, path = binary(name)) {
    symlinkSync(path, join(this.#folder, 'bin', name));
  }

  async installCrds(crds) {
    for (const crd of crds) await this.admin.create(crd);
    for (const { spec } of crds) {
      const { name } = spec.versions.find((version) => version.storage);
      await eventually(`${spec.names.kind} to be served`, async () => {
        const { resources } = await this.admin.call('GET', `/apis/${spec.group}/${name}`);
        return resources.some((resource) => resource.name === spec.names.plural);
      });
    }
  }

  /** Call it after the CRDs are in: the garbage collector looks for new ones only every 30 s. */
  startControllers(controllers = ['namespace', 'garbagecollector']) {
    this.#start('kube-controller-manager', [
      `--kubeconfig=${this.kubeconfig('system:kube-controller-manager')}`,
      `--controllers=${controllers}`,
      '--use-service-account-credentials',
      '--leader-elect=false',
      '--secure-port=0',
    ]);
  }

  /** Logs in as the service account, and creates it first if need be. */
  async serviceAccount(username) {
    const [, , namespace, name] = username.split(':');
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } };
    await this.namespace(namespace);
    if (!(await this.admin.get(account))) await this.admin.create(account);
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    const { status } = await this.admin.call('POST', path, { spec: { expirationSeconds: 86_400 } });
    this.#clients.set(username, new ApiClient(this, status.token));
  }

  async namespace(name) {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
    return (await this.admin.get(namespace)) ?? this.admin.create(namespace);
  }

  bind(role, subject, kind = 'User') {
    return this.admin.create({
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { generateName: `${role}-` },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ apiGroup: RBAC, kind, name: subject }],
    });
  }

  /** Copies etcd's data. Resolves to a function that restores the copy, under the running API server. */
  async snapshot() {
    const [data, copy] = ['etcd', 'etcd-snapshot'].map((name) => join(this.#folder, name));
    this.etcd.child.kill('SIGSTOP');
    cpSync(data, copy, { recursive: true });
    this.etcd.child.kill('SIGCONT');
    return async () => {
      await this.etcd.stop();
      renameSync(data, `${data}-${randomUUID()}`);
      renameSync(copy, data);
      this.etcd = this.#start('etcd', this.#args.etcd);
    };
  }

  async restartApiServer() {
    await this.apiServer.stop();
    await this.#launch();
  }

  /** Has it stopped together with the control plane. */
  adopt(running) {
    this.#processes.push(running);
    return running;
  }

  async stop() {
    await Promise.all(this.#processes.map((running) => running.stop()));
  }

  async #startApiServer(realistic, extraArgs) {
    mkdirSync(join(this.#folder, 'bin'));
    this.link('kubectl');
    const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
    const [etcdUrl, peerUrl] = [client, peer].map((p) => `http://127.0.0.1:${p}`);
    this.#args.etcd = [
      `--data-dir=${join(this.#folder, 'etcd')}`,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      ...(realistic ? [] : ['--unsafe-no-fsync']),
      '--election-timeout=500',
    ];

    const { cert, key } = await issueLeaf('default', 7 * 86_400_000);
    Object.assign(this, { server: `https://127.0.0.1:${port}`, port, ca: cert, tls: { cert, key } });
    for (const user of Object.keys(PEOPLE)) this.#clients.set(user, new ApiClient(this, randomUUID()));
    const tokens = Object.entries(PEOPLE).map(
      ([user, group]) => `${this.as(user).token},${user},uid-${user},${group}\n`,
    );
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const signingKey = this.#write('sa.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    this.#args.apiServer = [
      `--etcd-servers=${etcdUrl}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--secure-port=${port}`,
      `--tls-cert-file=${this.#write('api.crt', cert)}`,
      `--tls-private-key-file=${this.#write('api.key', key)}`,
      `--token-auth-file=${this.#write('tokens.csv', tokens.join(''))}`,
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      '--service-cluster-ip-range=10.0.0.0/24',
      ...extraArgs,
    ];
    this.etcd = this.#start('etcd', this.#args.etcd);
    await this.#launch();
  }

  async #launch() {
    this.apiServer = this.#start('kube-apiserver', this.#args.apiServer);
    await whenUp(
      'kube-apiserver',
      this.apiServer,
      async () => (await this.admin.request('GET', '/readyz')).status === 200,
    );
  }

  async #addUsers() {
    const verbs = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
    await this.admin.create({
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRole',
      metadata: { name: 'editor' },
      rules: [{ apiGroups: ['*'], resources: ['*'], verbs }],
    });
    await this.namespace(OPERATOR_NAMESPACE);
    await Promise.all([OPERATOR, COSI_CONTROLLER].map((account) => this.serviceAccount(account)));
    await Promise.all(['alice', OPERATOR, COSI_CONTROLLER].map((user) => this.bind('editor', user)));
  }

  #start(name, args) {
    return this.adopt(start(binary(name), args, { env: this.#goEnv }));
  }

  #write(name, content) {
    const path = join(this.#folder, name);
    // Renamed into place, because a kubectl may be reading it.
    writeFileSync(`${path}.new`, content, { mode: 0o600 });
    renameSync(`${path}.new`, path);
    return path;
  }
}
