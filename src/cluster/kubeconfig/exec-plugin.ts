// Signing in through a user's `exec` plugin, as for EKS, GKE, AKS and OIDC.
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { messageOf, UserError } from '../../model/errors.js';
import { at, listAt, recordAt, textAt } from '../../model/json.js';
import type { CredentialSource } from '../access.js';
import type { SignIn } from './sign-in.js';
import { asText, flagAt } from './document.js';
import { execInfo, readExecCredential } from './exec-credential.js';
import type { Entry } from './files.js';
import { outputOf, type Program } from './program.js';
import { RenewedCredentials } from './renewed.js';

const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

export function execPlugin(user: Entry, { cluster, env }: SignIn): CredentialSource {
  const exec = recordAt(user.fields, 'exec');
  const [command, apiVersion] = [textAt(exec, 'command'), textAt(exec, 'apiVersion')];
  if (command === '') throw user.fault('its exec plugin has no command');
  if (!API_VERSIONS.includes(apiVersion))
    throw user.fault(`its exec plugin needs the apiVersion ${API_VERSIONS.join(' or ')}`);
  const interactive = isInteractive(user);
  const added = listAt(exec, 'env').map((item) => [textAt(item, 'name'), asText(at(item, 'value'))] as const);
  const program: Program = {
    command: basename(command) === command ? command : user.resolve(command),
    args: listAt(exec, 'args').map(asText),
    env: { ...env, ...Object.fromEntries(added) },
    interactive,
    installHint: textAt(exec, 'installHint').trim(),
  };
  return new RenewedCredentials(async () => {
    try {
      const KUBERNETES_EXEC_INFO = execInfo(
        apiVersion,
        interactive,
        flagAt(exec, 'provideClusterInfo') ? cluster.entry : undefined,
      );
      const output = await outputOf({ ...program, env: { ...program.env, KUBERNETES_EXEC_INFO } });
      return await readExecCredential(output, apiVersion);
    } catch (error) {
      const problem = error instanceof UserError ? error.message : `cannot be run: ${messageOf(error)}`;
      throw user.fault(`its plugin ${program.command} ${problem}`);
    }
  });
}

function isInteractive(user: Entry): boolean {
  const mode = textAt(user.fields, 'exec', 'interactiveMode') || 'IfAvailable';
  if (!['Never', 'IfAvailable', 'Always'].includes(mode))
    throw user.fault('its interactiveMode must be Never, IfAvailable or Always');
  if (mode === 'Always' && !isatty(0))
    throw user.fault('its plugin has interactiveMode Always, and standard input is not a terminal');
  return mode !== 'Never' && isatty(0);
}
