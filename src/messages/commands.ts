// The commands that messages offer. Each works when pasted into a POSIX shell.
import { FORCE_ANNOTATION, GUARD_NAME, PROTECT_LABEL } from '../model/names.js';
import type { Claim, Guarded, Named } from '../model/objects.js';
import { resourceName } from '../model/resource-type.js';
import { shellWord, showName } from '../text/printable.js';
import type { Protection } from '../policy/protections.js';

const word = (name: string): string => shellWord(showName(name));

export function namespaceFlag({ namespace }: Named): string {
  return namespace === '' ? '' : ` -n ${word(namespace)}`;
}

export function kubectl(verb: string, object: Named): string {
  return `kubectl${namespaceFlag(object)} ${verb} ${resourceName(object.type)} ${word(object.name)}`;
}

export function canICommand(verb: string, object: Named): string {
  const target = shellWord(`${resourceName(object.type)}/${showName(object.name)}`);
  return `kubectl${namespaceFlag(object)} auth can-i ${verb} ${target}`;
}

/** `edit` and `replace` lose the race with the operator, and Flux undoes fields that kubectl owns. */
function patch(object: Named, type: 'merge' | 'json', body: string): string {
  return `${kubectl('patch', object)} --field-manager=${GUARD_NAME} --type=${type} -p '${body}'`;
}

export function retainCommand(bucket: Named): string {
  return patch(bucket, 'merge', '{"spec":{"deletionPolicy":"Retain"}}');
}

/** Where the default protects too, removing the label would not be enough. */
export function liftCommand({ object, byDefault, local, purged }: Protection): string {
  const value = byDefault || local.protectByDefault || purged ? '"false"' : 'null';
  return patch(object, 'merge', `{"metadata":{"labels":{"${PROTECT_LABEL}":${value}}}}`);
}

export function deleteCommand(object: Named): string {
  return `${kubectl('delete', object)} --wait=false`;
}

/** Removes by position, from the back, and tests each first: other finalizers stay where they are. */
function removeFinalizers(object: Guarded | Claim): object[] {
  return object.type.finalizers
    .map((value) => ({ value, index: object.finalizers.indexOf(value) }))
    .filter(({ index }) => index >= 0)
    .sort((a, b) => b.index - a.index)
    .flatMap(({ value, index }) => [
      { op: 'test', path: `/metadata/finalizers/${index}`, value },
      { op: 'remove', path: `/metadata/finalizers/${index}` },
    ]);
}

export function releaseCommand(object: Guarded | Claim): string {
  return patch(object, 'json', JSON.stringify(removeFinalizers(object)));
}

export function forceCommand(object: Guarded): string {
  // Only a changed annotation counts, so the suggestion must differ from a stored one.
  const suggestion = 'cleanup is stalled';
  const why = object.forceNote === suggestion ? 'cleanup is still stalled' : suggestion;
  const annotate = object.hasAnnotations
    ? { op: 'add', path: `/metadata/annotations/${FORCE_ANNOTATION.replace('/', '~1')}`, value: why }
    : { op: 'add', path: '/metadata/annotations', value: { [FORCE_ANNOTATION]: why } };
  return patch(object, 'json', JSON.stringify([annotate, ...removeFinalizers(object)]));
}
