// A short-lived leaf in memory, under the shared CA, with both webhook configurations kept trusting it.
import type { Logger } from 'pino';
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { WEBHOOK_TYPES, webhooksPath, type WebhookType } from '../cluster/paths.js';
import { messageOf } from '../model/errors.js';
import type { Json } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import { AuthorityStore, type Authority, type CaTimes } from './authority.js';
import { bundlesOf, repairBundle, trusts } from './ca-bundle.js';
import { issueLeaf } from './issue.js';
import { expiryOf, type CertificateSource, type KeyPair } from './source.js';

export interface Times extends CaTimes {
  leafLifetime: number;
  /** How long a new CA is in both bundles before it is used: every API server must have seen it. */
  settle: number;
  poll: number;
}

const DAY_MS = 86_400_000;
const DEFAULT_TIMES: Times = {
  caLifetime: 3650 * DAY_MS,
  overlap: DAY_MS,
  leafLifetime: 30 * DAY_MS,
  settle: 10_000,
  poll: 4000,
};
const UNREADY_POLL_MS = 500;
const ROUND_TIMEOUT_MS = 10_000;

interface Installed {
  type: WebhookType;
  configuration: Json | undefined;
}

export class SelfManagedCertificates implements CertificateSource {
  private readonly store: AuthorityStore;
  private use: (pair: KeyPair) => void = () => undefined;
  private serving: { ca: KeyPair; renewAt: number } | undefined;
  private trusted: { ca: string; since: number } | undefined;
  private wasTrusted = false;
  private lastProblem = '';
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private readonly api: KubeApi,
    private readonly namespace: string,
    private readonly log: Logger,
    private readonly times = DEFAULT_TIMES,
  ) {
    this.store = new AuthorityStore(api, namespace, times);
  }

  start(use: (pair: KeyPair) => void): void {
    this.use = use;
    void this.loop();
  }

  /** Never goes back to false: a fault that all replicas see would leave the Service with no endpoints. */
  ready(): boolean {
    return this.wasTrusted;
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async loop(): Promise<void> {
    const problem = await this.round(AbortSignal.timeout(ROUND_TIMEOUT_MS)).then(() => '', messageOf);
    if (problem !== '' && problem !== this.lastProblem) {
      this.log.error({ cause: problem }, 'cannot keep the certificates up to date; will keep trying');
    }
    this.lastProblem = problem;
    const delay = this.wasTrusted ? this.times.poll : Math.min(this.times.poll, UNREADY_POLL_MS);
    if (!this.stopped) this.timer = setTimeout(() => void this.loop(), delay).unref();
  }

  private async round(signal: AbortSignal): Promise<void> {
    // First, because it needs no cluster.
    if (this.serving && Date.now() >= this.serving.renewAt) await this.serveUnder(this.serving.ca);

    // The configurations are read before the Secret, so a bundle is never written from an older CA
    // than the one that it replaces.
    const installed = await Promise.all(
      WEBHOOK_TYPES.map(async (type) => {
        return { type, configuration: await this.api.find(webhooksPath(type, GUARD_NAME), { signal }) };
      }),
    );
    const inUse = installed.flatMap(({ configuration }) => bundlesOf(configuration).flat());
    const { authority, replaced } = await this.store.ensure(
      [this.serving?.ca.cert ?? [], inUse].flat(),
      signal,
    );
    if (replaced) this.log.info({ previous: replaced }, 'created a CA');

    await this.adopt(authority, installed);
    await this.publish(authority, installed, signal);
    const absent = installed.find(({ configuration }) => !configuration);
    if (absent) throw new Error(`the ${absent.type} webhook configuration ${GUARD_NAME} does not exist`);
  }

  private async adopt(authority: Authority, installed: Installed[]): Promise<void> {
    const present = installed.filter(({ configuration }) => configuration);
    const isTrusted = (ca: string): boolean =>
      present.every(({ configuration }) => trusts(configuration, ca));
    if (!isTrusted(authority.cert)) this.trusted = undefined;
    else if (this.trusted?.ca !== authority.cert) this.trusted = { ca: authority.cert, since: Date.now() };

    if (this.serving?.ca.cert !== authority.cert) {
      // Waiting only pays while the old CA still works.
      const old = this.wasTrusted ? this.serving?.ca.cert : undefined;
      const canWait = old !== undefined && (authority.previous.includes(old) || isTrusted(old));
      const settled = this.trusted !== undefined && Date.now() - this.trusted.since >= this.times.settle;
      if (canWait && !settled) return;
      await this.serveUnder(authority);
    }
    if (this.trusted && present.length === installed.length) this.wasTrusted = true;
  }

  private async publish(authority: Authority, installed: Installed[], signal: AbortSignal): Promise<void> {
    const bundle = [authority.cert, ...authority.previous];
    const repairs = installed.map(async ({ type, configuration }) => {
      try {
        if (configuration && (await repairBundle(this.api, { type, configuration }, bundle, signal))) {
          this.log.info({ configuration: type }, 'set the caBundle');
        }
      } catch (error) {
        // Another replica got there first. The next round sees what it wrote.
        if (!hasStatus(error, 409)) throw error;
      }
    });
    await Promise.all(repairs);
  }

  private async serveUnder({ cert, key }: KeyPair): Promise<void> {
    const lifetime = Math.min(this.times.leafLifetime, expiryOf(cert) - Date.now());
    this.use(await issueLeaf(this.namespace, lifetime, { cert, key }));
    this.serving = { ca: { cert, key }, renewAt: Date.now() + lifetime / 3 };
  }
}
