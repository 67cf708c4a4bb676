// How a rescue says that it will not go on, and what to do instead.
import type { KubeApi } from '../../cluster/api.js';
import { UserError } from '../../model/errors.js';
import type { Named } from '../../model/objects.js';
import { kubectlCommand, remedy, type Command, type Remedy } from '../../model/remedy.js';
import type { Setting } from '../../policy/request.js';
import { printable, shorten } from '../../text/printable.js';

/** An object, which may have gone, or a Leftover. A namespaced object with no namespace is looked for in all. */
export type RescueSubject = Named | { leftover: string };

export interface Rescuer {
  api: KubeApi;
  setting: Setting;
}

export class RescueRefused extends UserError {
  readonly remedies: Remedy[];

  constructor(sentence: string, ...remedies: Remedy[]) {
    super(sentence);
    this.remedies = remedies;
  }
}

/** Someone with more rights would not be refused. */
export class RescueForbidden extends RescueRefused {}

export const ELSEWHERE = ['--to', 'NAMESPACE/NAME'];
export const LIST_LEFTOVERS = remedy('To list what was left behind:', kubectlCommand('get', 'leftovers'));

export function rescueCommand(subject: RescueSubject, flags: string[] = [], verb = 'rescue'): Command {
  return 'leftover' in subject
    ? { do: 'guard', args: [verb, `leftover/${subject.leftover}`, ...flags] }
    : { do: 'guard', args: [verb, ...flags], object: subject };
}

/** Someone else's error, on one line. A wrapped error ends with its cause, so the cut is in the middle. */
export function quoted(error: string): string {
  return shorten(printable(error.replace(/\s+/g, ' ').trim()), 900);
}
