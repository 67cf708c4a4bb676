// The object that a command's TYPE/NAME names.
import { servedOf } from '../cluster/discovery.js';
import { consultOrFail } from '../inventory/view.js';
import { UserError } from '../model/errors.js';
import type { Named } from '../model/objects.js';
import type { ResourceType } from '../model/resource-type.js';
import { ALL_TYPES, STORAGE_PARTS } from '../providers/index.js';
import type { Connection } from './connection.js';

const NAMED_TYPES = [...ALL_TYPES, ...STORAGE_PARTS];

export class NotInAnyNamespace extends UserError {
  constructor(readonly target: Named) {
    super(`${target.type.kind} ${target.name} not found in any namespace`);
  }
}

/** Takes TYPE/NAME or TYPE NAME. With -A, the name must be in only one namespace. */
export async function findTarget(
  words: string[],
  options: { allNamespaces?: boolean },
  connection: Connection,
): Promise<Named> {
  const [spelling = '', name = '', ...more] = words.join('/').split('/');
  if (name === '' || more.length > 0)
    throw new UserError('name one object as TYPE/NAME, such as garagebucket/backups');
  const namesakes = NAMED_TYPES.filter((known) => spellings(known).includes(spelling.toLowerCase()));
  const type = await servedOf(connection.api, namesakes);
  if (!type) {
    const kinds = new Set(NAMED_TYPES.map((known) => known.kind.toLowerCase()));
    throw new UserError(`unknown type "${spelling}". Use one of: ${[...kinds].join(', ')}`);
  }
  if (!type.namespaced) return { type, namespace: '', name };
  if (!options.allNamespaces) return { type, namespace: connection.namespace, name };

  const { kind } = type;
  const all = await consultOrFail(connection.setting.source, (view) => view.list(type));
  const namespaces = all.filter((object) => object.name === name).map((object) => object.namespace);
  const [namespace, other] = namespaces;
  if (namespace === undefined) throw new NotInAnyNamespace({ type, namespace: '', name });
  if (other !== undefined)
    throw new UserError(`${kind} ${name} is in ${namespaces.slice(0, 5).join(', ')}. Pick one with -n`);
  return { type, namespace, name };
}

function spellings({ kind, group, versions, plural, shortNames }: ResourceType): string[] {
  const suffixes = ['', `.${group}`, ...versions.map((version) => `.${version}.${group}`)];
  return [kind.toLowerCase(), plural, ...shortNames].flatMap((name) =>
    suffixes.map((suffix) => name + suffix),
  );
}
