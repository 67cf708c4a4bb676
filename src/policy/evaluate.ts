// The one way in for the server and for every command: a request goes in, and a verdict comes out.
import { messageOf } from '../model/errors.js';
import { textAt } from '../model/json.js';
import { isContainerKind, KINDS } from '../model/kinds.js';
import type { Named } from '../model/objects.js';
import { UnreadableError } from '../model/read.js';
import { isOurs } from '../model/relations.js';
import { refuse, type Finding } from './finding.js';
import { line } from './messages/line.js';
import { notChecked } from './messages/notices.js';
import { repair, type Repair } from './mutate.js';
import { readChange, subjectOf, type Change, type Context, type Request } from './request.js';
import { applyRules } from './validate.js';
import { verdictOf, type Verdict } from './verdict.js';

export function validate(request: Request, context: Context): Promise<Verdict> {
  return evaluate(request, context, async (change) => ({
    patch: [],
    findings: await applyRules(change, context),
  }));
}

export function mutate(request: Request, context: Context): Promise<Verdict> {
  return evaluate(request, context, (change) => repair(change, request, context.policy));
}

async function evaluate(
  request: Request,
  { policy }: Context,
  judge: (change: Change) => Repair | Promise<Repair>,
): Promise<Verdict> {
  let subject;
  try {
    const change = readChange(request, policy);
    subject = change && subjectOf(change);
    const ours = change && subject && isOurs(subject, policy.cosiDrivers);
    const { findings, patch } = ours ? await judge(change) : { findings: [], patch: [] };
    return verdictOf(findings, request.user, policy, { subject, patch });
  } catch (error) {
    return verdictOf([unjudged(request, error)], request.user, policy, { subject });
  }
}

/** The best name that can be had from a request that could not be read. */
export function namedIn({ kind, namespace, name, oldObject }: Request): Named | undefined {
  if (kind === undefined) return undefined;
  return {
    kind,
    namespace: KINDS[kind].namespaced ? namespace : '',
    name: name || textAt(oldObject, 'metadata', 'name'),
  };
}

function unjudged(request: Request, error: unknown): Finding {
  const object = namedIn(request);
  const cause = messageOf(error);
  // A bug in the guard must not be able to wedge a namespace.
  if (object && isContainerKind(object.kind)) return notChecked(object, cause);
  const why = error instanceof UnreadableError ? cause : 'the guard failed on it';
  const headline = line`The request for ${object ?? 'an unknown object'} could not be judged: ${why}.`;
  const way = {
    say: "Try again. If it keeps happening, the guard's log has the cause under this reason.",
    run: [],
  };
  return {
    ...refuse('Unreadable', headline, 'Letting it through unread could strand a bucket.', [way]),
    cause,
  };
}
