// The one way in for the server and for every command: a request goes in, and a verdict comes out.
import { consult } from '../inventory/view.js';
import { messageOf } from '../model/errors.js';
import { textAt } from '../model/json.js';
import type { Named } from '../model/objects.js';
import { policyIn } from '../model/policy.js';
import { UnreadableError } from '../model/read.js';
import { coverageOf, isControllerOf } from '../model/relations.js';
import { isContainer, isStoragePart } from '../model/resource-type.js';
import { line } from '../text/line.js';
import { letThroughUnchecked } from './advice/not-checked.js';
import { refuse, type Finding } from './finding.js';
import { repair, type Mutation } from './repairs.js';
import { readChange, subjectOf, type Change, type Context, type Request, type Setting } from './request.js';
import { applyRules } from './validate.js';
import { verdictOf, type Verdict } from './verdict.js';

/** Runs `read` on the part of the cluster that it turns out to need, brought up to date. */
export function withContext<T>(
  { source, policy, now, guardNamespace }: Setting,
  read: (context: Context) => T,
): Promise<T> {
  return consult(source, (view) => read({ policy, view, now, guardNamespace }));
}

export function validate(request: Request, setting: Setting): Promise<Verdict> {
  return evaluate(request, setting, (change, context) => ({
    patch: [],
    findings: applyRules(change, context),
  }));
}

export function mutate(request: Request, setting: Setting): Promise<Verdict> {
  return evaluate(request, setting, (change, context) => repair(change, request, context));
}

async function evaluate(
  request: Request,
  setting: Setting,
  judge: (change: Change, context: Context) => Mutation,
): Promise<Verdict> {
  const { policy } = setting;
  let subject;
  try {
    const change = readChange(request, policy);
    subject = change && subjectOf(change);
    if (!change) return verdictOf([], request.user, policy);
    const { scoped, findings, patch } = await withContext(setting, (context) => {
      context.requester = request.user;
      const scoped = inScope(change, context) ?? comingIntoScope(change, request, context);
      return { scoped, ...(scoped ? judge(scoped, context) : { findings: [], patch: [] }) };
    });
    return verdictOf(findings, request.user, policy, {
      subject,
      change: scoped?.unlisted ? undefined : scoped,
      patch,
    });
  } catch (error) {
    const crash = error instanceof UnreadableError ? undefined : error;
    return {
      ...verdictOf(
        [{ ...unjudged(request, error), mode: policyIn(policy, request.namespace).mode }],
        request.user,
        policy,
        { subject },
      ),
      crash,
    };
  }
}

/** What the cluster adds to a change: whether its driver is listed, and whether it comes from that driver's controller. */
function inScope(change: Change, context: Context): Change | undefined {
  const subject = subjectOf(change);
  const coverage = coverageOf(subject, context);
  if (coverage === 'none') return undefined;
  change.byController = isControllerOf(change.user.username, subject, context);
  change.unlisted = coverage === 'label';
  return change;
}

/** Nothing judged what was written on a volume while it lacked its labels, so with them it counts as a new object. */
function comingIntoScope(change: Change, { dryRun }: Request, context: Context): Change | undefined {
  if (change.operation !== 'UPDATE' || !isStoragePart(change.next)) return undefined;
  const { user, byController, next } = change;
  return inScope({ operation: 'CREATE', user, byController, next, dryRun }, context);
}

/** The best name that can be had from a request that could not be read. */
export function namedIn({ type, namespace, name, oldObject }: Request): Named | undefined {
  if (type === undefined) return undefined;
  return {
    type,
    namespace: type.namespaced ? namespace : '',
    name: name || textAt(oldObject, 'metadata', 'name'),
  };
}

function unjudged(request: Request, error: unknown): Finding {
  const object = namedIn(request);
  const cause = messageOf(error);
  // A bug in the guard must not be able to wedge a namespace.
  if (object && (isContainer(object.type) || isStoragePart(object.type)))
    return letThroughUnchecked(object, cause);
  const why = error instanceof UnreadableError ? cause : 'the guard failed on it';
  const headline = line`The request for ${object ?? 'an unknown object'} could not be judged: ${why}.`;
  const remedy = {
    say: "Try again. If it keeps happening, the guard's log has the cause under this reason.",
    run: [],
  };
  return {
    ...refuse('Unreadable', headline, 'Letting it through unread could strand a bucket.', [remedy]),
    cause,
  };
}
