// The names that every condition binds before its terms: `old`, `new`, `kind`, `caller` and `settings`.
import {
  and,
  bind,
  celList,
  field,
  fromPolicy,
  mapParts,
  not,
  or,
  quote,
  SUBJECT,
  type CallerClass,
  type Cel,
} from '../../model/cel.js';
import type { ResourceType } from '../../model/resource-type.js';
import { API_SERVER, GARBAGE_COLLECTOR, NAMESPACE_CONTROLLERS } from '../../model/users.js';

const USERNAME = 'request.userInfo.username';
export const BY_LISTED_CONTROLLER = 'inControllers';

/** Goes round a whole condition, so that the long list of `controllers` stands in it once. */
export const withControllers = (term: Cel): Cel =>
  bind(BY_LISTED_CONTROLLER, `${USERNAME} in ${fromPolicy('controllers')}`, term);

/** Where a request has only one object, `old` and `new` are both that one, so no term can fail on a null. */
function withOldAndNew(term: Cel): Cel {
  const renamed = (part: Cel): Cel => {
    if (typeof part === 'string')
      return part.replace(/\boldObject(?=\.)/g, SUBJECT).replace(/\bobject(?=\.)/g, 'new');
    const isBinding = typeof part === 'object' && 'bind' in part;
    return isBinding ? bind(part.bind, renamed(part.to), renamed(part.term)) : mapParts(part, renamed);
  };
  const withNew = bind('new', 'object == null ? old : object', renamed(term));
  return bind(SUBJECT, 'oldObject == null ? object : oldObject', withNew);
}

/** Two APIs may share a kind, so the version is a part of its name where that tells them apart. */
const kindOf = ({ kind, exactVersion, versions }: ResourceType): string =>
  exactVersion ? `${kind}.${versions[0]}` : kind;

export function isAmong(types: readonly ResourceType[]): Cel {
  const [only, ...more] = types.map(kindOf);
  if (only === undefined) return false;
  return more.length === 0 ? `kind == ${quote(only)}` : `kind in ${celList([only, ...more])}`;
}

/** That the request is for one of `some`, said in the shortest way. `matters` is false where the policy rules a type out. */
export function isOneOf(
  some: readonly ResourceType[],
  all: readonly ResourceType[],
  matters = (type: ResourceType): Cel => type.cel?.enabled ?? true,
): Cel {
  const others = all.filter((type) => !some.includes(type));
  const test = others.length < some.length ? not(isAmong(others)) : isAmong(some);
  return and(or(...some.map(matters)), test);
}

const BUILT_IN: [string, CallerClass][] = [
  ...NAMESPACE_CONTROLLERS.map((name): [string, CallerClass] => [name, 'namespace-controller']),
  [GARBAGE_COLLECTOR, 'garbage-collector'],
  [API_SERVER, 'apiserver'],
];
const BUILT_IN_CALLER = `{${BUILT_IN.map(([name, caller]) => `\n ${quote(name)}: ${quote(caller)}`).join()}}[?${USERNAME}].orValue('person')`;

/** `byWhom` is false for a term that asks only whether the caller is a controller. */
export function withRequest(term: Cel, types: readonly ResourceType[], byWhom: boolean): Cel {
  const versioned = [...new Set(types.filter((type) => type.exactVersion).map(({ group }) => group))];
  const kind = `request.kind.kind + (request.kind.group in ${celList(versioned)} ? '.' + request.kind.version : '')`;
  const byOwn = types.map((type) => and(isOneOf([type], types), type.cel?.byOwnController ?? false));
  const byController = or(BY_LISTED_CONTROLLER, ...byOwn);
  const caller = { text: [byController, ` ? 'controller' : ${byWhom ? BUILT_IN_CALLER : "'person'"}`] };
  const withSettings = bind('settings', fromPolicy('settings'), term);
  return withOldAndNew(bind('kind', kind, bind('caller', caller, withSettings)));
}

/** The twin of `homeNamespace`. */
export function homeNamespaceOf(types: readonly ResourceType[]): string {
  const cases = types.flatMap((type) => {
    const claimPath = type.role === 'bucket' ? type.claimPath : undefined;
    const path = type.role === 'namespace' ? ['metadata', 'name'] : claimPath && [...claimPath, 'namespace'];
    return path ? [`kind == ${quote(kindOf(type))} ? ${field(SUBJECT, path)}`] : [];
  });
  return [...cases, 'has(request.namespace) ? request.namespace', "''"].join('\n : ');
}
