// What is said of a purge that is held.
import type { PurgeHold } from '../../impact/purge-hold.js';
import type { Protection } from '../../impact/protections.js';
import { REASON_PLACEHOLDER, UNPROTECT_VERB } from '../../model/names.js';
import { releaseCommands, remedy, rescueCommand, retainCommand, type Remedy } from '../../model/remedy.js';
import { formatDuration } from '../../model/time.js';
import { line, show, type Line } from '../../text/line.js';
import { retainSetting } from './keep.js';
import { approveCommand, liftCommand, liftRemedies } from './lift.js';

/** Rounded up, so that a hold never shows no time left. */
export const timeLeft = (ms: number): string => formatDuration(ms + 999);

export function holdHeadline({ cause, bucket, keeper, left }: PurgeHold): Line {
  if (keeper) return line`The purge of ${bucket} is held, because ${keeper} still has that bucket.`;
  return cause === 'delay'
    ? line`The purge of ${bucket} is held for another ${timeLeft(left)} (purgeDelay).`
    : line`The purge of ${bucket} is held, because it is protected and nobody has confirmed the loss.`;
}

/** In a few words, for the line of a claim or a bucket. */
export function holdSummary({ cause, keeper, left }: PurgeHold): string {
  if (keeper) return `its purge is held for ${show(keeper)}`;
  if (cause === 'delay') return `its purge is held for another ${timeLeft(left)}`;
  return `its purge is held until it is confirmed${left > 0 ? `, and for another ${timeLeft(left)} at least` : ''}`;
}

function confirmRemedies(protections: Protection[]): Remedy[] {
  if (!protections.some(({ local }) => local.unprotect === 'two-person'))
    return liftRemedies(protections, 'To destroy the data', '');
  return [
    remedy(
      `Destroying the data takes two users who hold the verb ${UNPROTECT_VERB}. One approves, with a reason in place of ${REASON_PLACEHOLDER}:`,
      ...protections.map(({ object }) => approveCommand(object)),
    ),
    remedy('The other then lifts the protection:', ...protections.map(liftCommand)),
  ];
}

export function holdRemedies(hold: PurgeHold): Remedy[] {
  const { bucket, claim, keeper, protections, left } = hold;
  if (claim && keeper?.role === 'claim')
    return [
      remedy(
        `That bucket belongs to ${show(keeper)}. To let ${show(claim)} go without touching it:`,
        ...releaseCommands(claim),
      ),
    ];
  const keep = remedy(
    `To keep the data and let the deletion finish, set ${retainSetting(bucket.type)}:`,
    retainCommand(bucket),
  );
  if (keeper) return [keep];
  const rescue = remedy('To keep the data and get its claim back:', rescueCommand(hold.deleted));
  const delay = remedy(
    `${protections.length > 0 ? 'Even then it' : 'Otherwise it'} is purged at the first try after ${timeLeft(left)}. Nothing shortens that.`,
  );
  return [rescue, keep, ...confirmRemedies(protections), ...(left > 0 ? [delay] : [])];
}
