// Signing in through a user's `auth-provider`, which came before exec plugins.
import { delimiter } from 'node:path';
import { messageOf } from '../../model/errors.js';
import { at, recordAt, textAt } from '../../model/json.js';
import type { CredentialSource } from '../access.js';
import { parseObject } from '../api.js';
import type { SignIn } from './sign-in.js';
import { readKubeconfigs, type Entry } from './files.js';
import { outputOf } from './program.js';
import { RenewedCredentials, type Issued } from './renewed.js';

// kubectl renews an id-token this long before it expires.
const EARLY_MS = 10_000;

export async function authProvider(user: Entry, signIn: SignIn): Promise<CredentialSource> {
  const name = textAt(user.fields, 'auth-provider', 'name');
  if (name === 'gcp' || name === 'azure') return cloudProvider(user, name);
  if (name !== 'oidc') throw user.fault(`its auth-provider "${name}" is unknown. Use an exec plugin`);
  let issued = idTokenOf(user);
  return new RenewedCredentials(async () => {
    if (Date.now() >= issued.expiresAt) issued = await renewIdToken(user, signIn);
    return issued;
  });
}

function idTokenOf(user: Entry | undefined): Issued {
  const token = textAt(user?.fields, 'auth-provider', 'config', 'id-token');
  const claims = parseObject(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  const expiry = at(claims, 'exp');
  return {
    authorization: `Bearer ${token}`,
    expiresAt: typeof expiry === 'number' ? expiry * 1000 - EARLY_MS : 0,
  };
}

/**
 * Left to kubectl, which locks the kubeconfig and saves the new tokens in it. An issuer may accept a refresh
 * token only once, so to spend one without saving the next would sign its owner out.
 */
async function renewIdToken(user: Entry, { files, context, env }: SignIn): Promise<Issued> {
  const expired = 'its id-token is missing or has expired';
  if (!textAt(user.fields, 'auth-provider', 'config', 'refresh-token'))
    throw user.fault(`${expired}, and it has no refresh-token. Sign in again`);
  const failure = await outputOf({
    command: 'kubectl',
    args: [`--context=${context}`, 'get', '--raw=/version', '--request-timeout=30s'],
    env: { ...env, KUBECONFIG: files.join(delimiter) },
    interactive: false,
    installHint: 'Install it',
  }).then(() => 'did not save a new one', messageOf);
  const issued = idTokenOf((await readKubeconfigs(files)).users.get(user.name));
  if (Date.now() < issued.expiresAt + EARLY_MS) return issued;
  throw user.fault(`${expired}, and kubectl, which renews it, ${failure}`);
}

/** kubectl had these until 1.26. */
async function cloudProvider(user: Entry, name: 'gcp' | 'azure'): Promise<CredentialSource> {
  const provider =
    name === 'gcp'
      ? new (await import('@kubernetes/client-node/dist/gcp_auth.js')).GoogleCloudPlatformAuth()
      : new (await import('@kubernetes/client-node/dist/azure_auth.js')).AzureAuth();
  const account = {
    name: user.name,
    authProvider: { name, config: recordAt(user.fields, 'auth-provider', 'config') },
  };
  return {
    async current() {
      const headers: Record<string, string> = {};
      await provider.applyAuthentication(account, { headers }).catch(() => {
        // The library's message may quote a token.
        throw user.fault(`its ${name} token could not be renewed. Use an exec plugin`);
      });
      return { authorization: headers.Authorization };
    },
  };
}
