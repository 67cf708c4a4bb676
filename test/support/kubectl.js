// Writing kubectl commands, and reading what they print.
import { resourceOf } from './objects.js';

/** `-n NAMESPACE RESOURCE.VERSION.GROUP NAME`, for kubectl. */
export function target(object) {
  const { group, version, resource } = resourceOf(object);
  const { namespace, name } = object.metadata;
  return `${namespace ? `-n ${namespace} ` : ''}${resource}${group ? `.${version}.${group}` : ''} ${name}`;
}

export const patchCommand = (object, patch, flags = '') =>
  `kubectl patch ${target(object)} --type=merge -p '${JSON.stringify(patch)}' ${flags}`;
export const stripCommand = (object) => patchCommand(object, { metadata: { finalizers: null } });
export const deleteCommand = (object, flags = '') => `kubectl delete ${target(object)} --wait=false ${flags}`;

export const reasonsIn = (text) => [...text.matchAll(/\[([A-Z][A-Za-z]+)\] /g)].map(([, reason]) => reason);

/** The commands in a message, exactly as printed. */
export const commandsIn = (text) => text.split('\n').filter((line) => /^ +kubectl /.test(line));

/** The command with a reason in place of its placeholder, if it has one. */
export const withReason = (command, why = 'cleanup is stalled') => command.replace('YOUR REASON', why);

/** What kubectl showed, in short: "allowed", "warned A,B" or "denied A". */
export function outcome({ code, output }) {
  const reasons = reasonsIn(output).join();
  if (code === 0) return reasons ? `warned ${reasons}` : 'allowed';
  if (output.includes('failed calling webhook')) return 'unreachable';
  return output.includes('denied the request') ? `denied ${reasons}` : `failed: ${output}`;
}

/** The same for an answer from ApiClient.request. */
export function apiOutcome({ status, warnings, json }) {
  return outcome({ code: status < 300 ? 0 : 1, output: status < 300 ? warnings.join('\n') : json.message });
}
