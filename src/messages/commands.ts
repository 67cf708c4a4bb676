// A remedy's commands, spelt so that each works when pasted into a POSIX shell.
import { withValue, type Json } from '../model/json.js';
import { FORCE_ANNOTATION, GUARD_NAME, REASON_PLACEHOLDER } from '../model/names.js';
import type { Named, Resource } from '../model/objects.js';
import type { Command } from '../model/remedy.js';
import { resourceName } from '../model/resource-type.js';
import { shellWord, showName } from '../text/printable.js';

/** How the reader calls our program, and the flags that aim each program at the reader's cluster. */
export interface Spelling {
  program: string;
  flags: Record<'kubectl' | 'helm', string>;
}

export const PLAIN_SPELLING: Spelling = { program: GUARD_NAME, flags: { kubectl: '', helm: '' } };

const word = (name: string): string => shellWord(showName(name));
/** A flag or a list of kinds needs no quotes. */
const words = (args: string[]): string =>
  args.map((arg) => (/^-{0,2}[a-zA-Z][\w=./,-]{0,200}$/.test(arg) ? arg : word(arg))).join(' ');

export function namespaceFlag({ namespace }: Named): string {
  return namespace === '' ? '' : ` -n ${word(namespace)}`;
}

/** Removes by position, from the back, and tests each first: other finalizers stay where they are. */
function removeFinalizers(object: Resource): Json[] {
  return object.type.finalizers
    .map((value) => ({ value, index: object.finalizers.indexOf(value) }))
    .filter(({ index }) => index >= 0)
    .sort((a, b) => b.index - a.index)
    .flatMap(({ value, index }) => [
      { op: 'test', path: `/metadata/finalizers/${index}`, value },
      { op: 'remove', path: `/metadata/finalizers/${index}` },
    ]);
}

function giveReason(object: Resource): Json {
  const why = REASON_PLACEHOLDER;
  return object.hasAnnotations
    ? { op: 'add', path: `/metadata/annotations/${FORCE_ANNOTATION.replace('/', '~1')}`, value: why }
    : { op: 'add', path: '/metadata/annotations', value: { [FORCE_ANNOTATION]: why } };
}

type ObjectCommand = Exclude<Extract<Command, { object: Named }>, { do: 'guard' }>;

function onObject(command: ObjectCommand): string {
  const { type, name } = command.object;
  const target = `${resourceName(type)} ${word(name)}`;
  // `edit` and `replace` lose the race with the operator, and Flux undoes fields that kubectl owns.
  const patch = (form: 'merge' | 'json', body: unknown): string =>
    `patch ${target} --field-manager=${GUARD_NAME} --type=${form} -p ${shellWord(JSON.stringify(body))}`;
  switch (command.do) {
    case 'retain':
      return patch('merge', withValue({}, command.object.type.policy.path, 'Retain'));
    case 'patch':
      return patch('merge', command.patch);
    case 'release':
      return patch('json', removeFinalizers(command.object));
    case 'force':
      return patch('json', [giveReason(command.object), ...removeFinalizers(command.object)]);
    case 'delete':
      return `delete ${target} --wait=false`;
    case 'describe':
      return `describe ${target}`;
    case 'show':
      return `get ${target} -o yaml`;
    case 'can-i':
      return `auth can-i ${command.verb} ${shellWord(`${resourceName(type)}/${showName(name)}`)}`;
  }
}

function ownCommand([verb = '', ...rest]: string[], object: Named | undefined): string {
  const target = object && word(`${object.type.kind.toLowerCase()}/${object.name}`) + namespaceFlag(object);
  return [verb, target, words(rest)].filter(Boolean).join(' ');
}

export function spell(command: Command, { program, flags }: Spelling = PLAIN_SPELLING): string {
  if (typeof command === 'string') return command;
  switch (command.do) {
    case 'kubectl':
    case 'helm':
      return `${command.do}${flags[command.do]} ${words(command.args)}`;
    case 'create':
    case 'apply':
      return `echo ${shellWord(JSON.stringify(command.manifest))} | kubectl${flags.kubectl} ${command.do} -f -`;
    case 'guard':
      return `${program} ${ownCommand(command.args, command.object)}${flags.kubectl}`;
    default:
      return `kubectl${flags.kubectl}${namespaceFlag(command.object)} ${onObject(command)}`;
  }
}
