// The kinds of object that are sources. A new tool is a file here, and a line in this list.
import type { Json } from '../../model/json.js';
import { identityIn, kindOf, labelOf } from '../files/kinds.js';
import type { Tree } from '../trees/tree.js';
import { applicationSet } from './application-set.js';
import { application } from './application.js';
import { FLUX_KUSTOMIZATION, type Catalog } from './catalog.js';
import { fluxKustomization } from './flux.js';
import { helmRelease } from './helm-release.js';
import { resourceSet } from './resource-set.js';
import type { Declaration, Source } from './source.js';

const READERS = new Map<string, Declaration['read']>([
  [FLUX_KUSTOMIZATION, fluxKustomization],
  ['helm.toolkit.fluxcd.io HelmRelease', helmRelease],
  ['fluxcd.controlplane.io ResourceSet', resourceSet],
  ['argoproj.io Application', application],
  ['argoproj.io ApplicationSet', applicationSet],
]);

export const isSource = (object: Json): boolean => READERS.has(kindOf(object));

/** Undefined for an object that is no source. */
export function declarationOf(
  object: Json,
  file: string,
  root = '',
  destination = '',
): Declaration | undefined {
  const read = READERS.get(kindOf(object));
  const place = { object, file, root, destination };
  return read && { ...place, id: identityIn(destination, object), label: labelOf(object), read };
}

/** Without the patches and settings that its cluster would give it. */
export const readAsWritten = (declaration: Declaration, tree: Tree, catalog: Catalog): Source =>
  declaration.read(declaration, { tree, catalog, lookUp: () => undefined });
