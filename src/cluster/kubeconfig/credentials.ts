// A kubeconfig's user: which of the ways to sign in applies.
import { isRecord, textAt } from '../../model/json.js';
import type { Credentials, CredentialSource } from '../access.js';
import { TokenFile } from '../token-file.js';
import type { Entry } from './files.js';
import { isKeyPair, type SignIn } from './sign-in.js';

const ANONYMOUS: CredentialSource = { current: () => ({}) };

export async function credentialsOf(user: Entry | undefined, signIn: SignIn): Promise<CredentialSource> {
  const { server, login } = signIn.cluster;
  const inUrl = login === '' ? undefined : basicAuth(login);
  // As in kubectl, a user's credentials are never sent in the clear.
  if (!user || !server.startsWith('https:')) return inUrl ?? ANONYMOUS;
  const hasCertificate = checkCertificate(user);
  const source = inUrl ?? writtenCredentials(user) ?? (await issuedCredentials(user, signIn, hasCertificate));
  if (!hasCertificate) return source ?? ANONYMOUS;
  return { current: async () => ({ ...(await source?.current()), ...certificateOf(user) }) };
}

function writtenCredentials(user: Entry): CredentialSource | undefined {
  const token = user.text('token').trim();
  if (user.text('tokenFile')) return new TokenFile(user.resolve(user.text('tokenFile')), token);
  if (token) return { current: () => ({ authorization: `Bearer ${token}` }) };
  return user.text('username') ? basicAuth(`${user.text('username')}:${user.text('password')}`) : undefined;
}

function basicAuth(login: string): CredentialSource {
  return { current: () => ({ authorization: `Basic ${Buffer.from(login).toString('base64')}` }) };
}

async function issuedCredentials(
  user: Entry,
  signIn: SignIn,
  hasCertificate: boolean,
): Promise<CredentialSource | undefined> {
  if (textAt(user.fields, 'auth-provider', 'name'))
    return (await import('./auth-provider.js')).authProvider(user, signIn);
  // kubectl runs no plugin for a user who has credentials already.
  if (hasCertificate || !isRecord(user.fields.exec)) return undefined;
  return (await import('./exec-plugin.js')).execPlugin(user, signIn);
}

/** Read for each request, so that files which are renewed take effect. */
function certificateOf(user: Entry): Credentials {
  const cert = user.bytes('client-certificate');
  return cert ? { cert, key: user.bytes('client-key') } : {};
}

function checkCertificate(user: Entry): boolean {
  const pair = certificateOf(user);
  if (!pair.cert) return false;
  if (!isKeyPair(pair))
    throw user.fault('its client-certificate and client-key are not a matching pair in PEM');
  return true;
}
