// The CA that all replicas share, kept in a Secret. There is no leader: the API server lets exactly one
// create or update win, and the others read what it wrote. docs/certificates.md has the format.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { apiPath } from '../cluster/paths.js';
import { recordAt, textAt, type Json } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import { BACKDATE_MS, CA_NAME_PREFIX, issueCa } from './issue.js';
import { faultIn, parseCertificate, splitBundle, type KeyPair } from './source.js';

const SECRET_NAME = `${GUARD_NAME}-tls`;

export interface Authority extends KeyPair {
  /** Older CAs that some replica may still be serving under. */
  previous: string[];
}

export interface CaTimes {
  caLifetime: number;
  /** How long an older CA stays trusted beside a new one. */
  overlap: number;
}

export class AuthorityStore {
  constructor(
    private readonly api: KubeApi,
    private readonly namespace: string,
    private readonly times: CaTimes,
  ) {}

  /**
   * Replaces a CA that is missing, corrupt or in the last third of its life. `trusted` are the certificates
   * in use now: if the Secret is lost, they are the only record of what other replicas serve under.
   */
  async ensure(trusted: string[], signal: AbortSignal): Promise<{ authority: Authority; replaced?: string }> {
    const secret = await this.api.find(this.path(SECRET_NAME), { signal });
    const stored = secret && this.decode(secret);
    if (stored && !this.isDue(stored)) return { authority: stored };

    const inUse = [...(stored ? [stored.cert, ...stored.previous] : []), ...trusted.filter(isOwnCa)];
    const authority = {
      ...(await issueCa(this.times.caLifetime)),
      previous: [...new Set(inUse)].filter(isCurrent),
    };
    try {
      await this.write(secret, authority, signal);
    } catch (error) {
      if (hasStatus(error, 409)) return this.ensure(trusted, signal);
      throw error;
    }
    return { authority, replaced: stored ? 'near expiry' : secret ? 'corrupt' : 'missing' };
  }

  private decode(secret: Json): Authority | undefined {
    const field = (key: string): string => Buffer.from(textAt(secret, 'data', key), 'base64').toString();
    const pair = { cert: splitBundle(field('ca.crt'))[0] ?? '', key: field('ca.key') };
    const certificate = parseCertificate(pair.cert);
    if (!certificate?.ca || faultIn(pair)) return undefined;
    // The library signs with the algorithm of the key that it is making, so no other kind of key works.
    if (certificate.publicKey.asymmetricKeyDetails?.namedCurve !== 'prime256v1') return undefined;
    const overlapping = Date.now() < Date.parse(certificate.validFrom) + BACKDATE_MS + this.times.overlap;
    return { ...pair, previous: overlapping ? splitBundle(field('previous.crt')).filter(isCurrent) : [] };
  }

  private isDue({ cert }: Authority): boolean {
    return Date.parse(parseCertificate(cert)?.validTo ?? '') - Date.now() < this.times.caLifetime / 3;
  }

  private async write(secret: Json | undefined, authority: Authority, signal: AbortSignal): Promise<void> {
    const encode = (text: string): string => Buffer.from(text).toString('base64');
    const data = {
      ...recordAt(secret, 'data'),
      'ca.crt': encode(authority.cert),
      'ca.key': encode(authority.key),
      'previous.crt': encode(authority.previous.join('')),
    };
    if (secret) {
      await this.api.call('PUT', this.path(SECRET_NAME), { body: { ...secret, data }, signal });
      return;
    }
    // No instance label: Argo CD would take the Secret for its own, and prune it.
    const metadata = { name: SECRET_NAME, labels: { 'app.kubernetes.io/managed-by': GUARD_NAME } };
    await this.api.call('POST', this.path(), {
      body: { apiVersion: 'v1', kind: 'Secret', metadata, data },
      signal,
    });
  }

  private path(name?: string): string {
    return apiPath('v1', 'secrets', { namespace: this.namespace, name });
  }
}

function isOwnCa(cert: string): boolean {
  return parseCertificate(cert)?.subject.startsWith(`CN=${CA_NAME_PREFIX}`) === true;
}

function isCurrent(cert: string): boolean {
  return Date.parse(parseCertificate(cert)?.validTo ?? '') > Date.now();
}
