// Asks the API server what deleting an object would do, with a dry run.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { reasonIn } from '../../messages/render.js';
import type { Named } from '../../model/objects.js';
import { printable } from '../../text/printable.js';
import { sendProbe } from '../diagnose/probes.js';

export interface AnsweredTrial {
  allowed: boolean;
  messages: string[];
  /** The namespace's mode, if the guard had nothing to say. */
  mode?: string;
}

export type Trial = AnsweredTrial | { why: string };

const GUARD_DENIED = /^admission webhook "[\w-]+\.bucket-guard\.internal" denied the request: /;
const GUARD_DOWN = /failed calling webhook "[\w-]+\.bucket-guard\.internal"/;

const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

/** The guard's, out of Warning headers such as `299 - "[Reason] text"`. */
function guardWarnings(headers: string[]): string[] {
  return headers
    .filter(reasonIn)
    .map((header) => printable(header.slice(header.indexOf('['), -1).replace(/\\(.)/g, '$1')));
}

function failedTrial({ status, message }: ApiError): Trial {
  if (GUARD_DENIED.test(message))
    return { allowed: false, messages: [printableLines(message.replace(GUARD_DENIED, ''))] };
  if (GUARD_DOWN.test(message))
    return {
      allowed: false,
      messages: ['The guard does not answer, and this delete is refused until it does.'],
    };
  if (message.includes('cannot delete resource'))
    return { why: 'You may not delete it, so the guard could not be asked.' };
  const said = printable(message.slice(0, 300));
  return status === 403 || /webhook "|denied request/.test(message)
    ? { allowed: false, messages: [`Not by the guard: ${said}`] }
    : { why: `The guard could not be asked: ${said}` };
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
  if (messages.length > 0) return { allowed: true, messages };

  // A guard that is down is silent too, wherever it fails open.
  const probe = await sendProbe(api, namespace, 'advise');
  if (probe.answer !== undefined) return { allowed: true, messages, mode: probe.answer.mode };
  const why = probe.error
    ? 'A dry run went through, but nothing shows that the guard saw it.'
    : 'The guard does not answer, so a delete would go through unchecked now.';
  return { why };
}
