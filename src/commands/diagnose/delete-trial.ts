// Asks the API server what deleting an object would do, with a dry run.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import type { Named } from '../../model/objects.js';
import { printable } from '../../text/printable.js';
import { modeIn, sendProbe } from './probes.js';

export type Trial =
  | { outcome: 'refused'; messages: string[] }
  /** The guard is known to be up. `mode` is given if it had nothing to say. */
  | { outcome: 'allowed'; messages: string[]; mode?: string }
  | { outcome: 'unknown'; why: string };

const GUARD_DENIED = /^admission webhook "\w+\.bucket-guard\.internal" denied the request: /;
const GUARD_DOWN = /failed calling webhook "\w+\.bucket-guard\.internal"/;

const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

/** The guard's, out of Warning headers such as `299 - "[Reason] text"`. */
function guardWarnings(headers: string[]): string[] {
  return headers.flatMap((header) => {
    const text = /^\d+ \S+ "(\[\w+\] .*)"$/.exec(header)?.[1];
    return text === undefined ? [] : [printable(text.replace(/\\(.)/g, '$1'))];
  });
}

function failedTrial({ status, message }: ApiError): Trial {
  if (GUARD_DENIED.test(message))
    return { outcome: 'refused', messages: [printableLines(message.replace(GUARD_DENIED, ''))] };
  if (GUARD_DOWN.test(message))
    return {
      outcome: 'refused',
      messages: ['The guard does not answer, and this delete is refused until it does.'],
    };
  if (message.includes('cannot delete resource'))
    return { outcome: 'unknown', why: 'You may not delete it, so the guard could not be asked.' };
  const said = printable(message.slice(0, 300));
  return status === 403 || /webhook "|denied request/.test(message)
    ? { outcome: 'refused', messages: [`Not by the guard: ${said}`] }
    : { outcome: 'unknown', why: `The guard could not be asked: ${said}` };
}

/** `namespace` is where a probe can show that the guard is up. */
export async function tryDelete(api: KubeApi, object: Named, namespace: string): Promise<Trial> {
  // No body: the API server would read its options from that, and pass over the query's dryRun.
  const response = await api
    .call('DELETE', typePath(object.type, object), { query: { dryRun: 'All' } })
    .catch((error: unknown) => {
      if (error instanceof ApiError) return error;
      throw error;
    });
  if (response instanceof ApiError) return failedTrial(response);
  const messages = guardWarnings(response.warnings);
  if (messages.length > 0) return { outcome: 'allowed', messages };

  // A guard that is down is silent too, wherever it fails open.
  const probe = await sendProbe(api, namespace, 'advise');
  if (probe.answer !== undefined) return { outcome: 'allowed', messages, mode: modeIn(probe) };
  const why = probe.error
    ? 'A dry run went through, but nothing shows that the guard saw it.'
    : 'The guard does not answer, so a delete would go through unchecked now.';
  return { outcome: 'unknown', why };
}
