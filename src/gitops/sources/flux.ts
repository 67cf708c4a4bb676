// A Flux Kustomization, read as kustomize-controller reads it.
import { posix } from 'node:path';
import { asText, at, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { editsIn } from '../renderers/kustomize/kustomization.js';
import { NO_FILES, type Recipe } from '../renderers/recipe.js';
import { argoMatcher, type PathTest } from '../trees/glob.js';
import { joinPath, resolved } from '../trees/names.js';
import { sameForm, type Catalog } from './catalog.js';
import { fieldsOtherThan, isTrue, namespaceOf } from './source.js';
import type { Declaration, Source, Surroundings } from './source.js';
import { variablesOf } from './variables.js';

const KNOWN = `path prune targetNamespace namePrefix nameSuffix patches components ignoreMissingComponents
  commonMetadata postBuild.substitute postBuild.substituteFrom force suspend deletionPolicy kubeConfig sourceRef
  interval retryInterval timeout wait healthChecks healthCheckExprs dependsOn images decryption serviceAccountName
  validation`;
const KNOWN_OF_ORIGIN = `url interval timeout suspend secretRef certSecretRef proxySecretRef serviceAccountName
  provider verify insecure`;

/** All that decides which files a reference to a GitRepository or the like gives. */
export function originOf(
  reference: unknown,
  namespace: string,
  { tree, catalog, lookUp }: Surroundings,
): Json {
  const [kind, name] = [textAt(reference, 'kind'), textAt(reference, 'name')];
  // The bootstrap may apply it, and then it is only written here, or not even that.
  const origin =
    lookUp(kind, textAt(reference, 'namespace') || namespace, name) ?? catalog.origin(tree, kind, name);
  if (!origin) return { sourceRef: `${kind} ${name}` };
  const url = sameForm(textAt(origin, 'spec', 'url'));
  return {
    ...fieldsOtherThan(KNOWN_OF_ORIGIN, origin.spec, `its ${kind}'s spec`),
    [`its ${kind}'s spec.url`]: url,
  };
}

export function clusterOf(spec: unknown): string {
  return (
    textAt(spec, 'kubeConfig', 'secretRef', 'name') || textAt(spec, 'kubeConfig', 'configMapRef', 'name')
  );
}

/** Which files here a Kustomization may take that is not followed: those under a folder that its path could be. */
function filesOfUnfollowed(spec: Json, path: string, { tree, catalog }: Surroundings): PathTest | undefined {
  const [kind, name] = [textAt(spec, 'sourceRef', 'kind'), textAt(spec, 'sourceRef', 'name')];
  if (kind === 'GitRepository' && !catalog.mayBeMirror(name)) return undefined;
  if (kind === 'ExternalArtifact' && path === '') return () => true;
  // An image may be made of any folder, and is most likely named after it.
  const folder = path || posix.basename(textAt(catalog.origin(tree, kind, name), 'spec', 'url')) || name;
  const matches = argoMatcher(`*/${folder.replace(/\$\{.*?\}/g, '*')}/*`);
  return (file) => matches(`top/${file}`);
}

/** It gives nothing that is known, but may give one of those buckets. */
function unfollowed(mayTake: PathTest | undefined, inputs: unknown, { trees }: Catalog): Recipe {
  const hasRemotes = mayTake && trees.some((tree) => tree.filesWith('bucket').some(mayTake));
  const spot = {
    what: 'the buckets that its source may take from here',
    state: JSON.stringify(inputs),
  };
  const render = () => Promise.resolve({ objects: [], blindSpots: hasRemotes ? [spot] : [] });
  return { ...NO_FILES, settings: hasRemotes && inputs, hasRemotes, render };
}

export function fluxKustomization(declaration: Declaration, surroundings: Surroundings): Source {
  const { object } = declaration;
  const { tree, catalog } = surroundings;
  const spec = recordAt(object, 'spec');
  const root = catalog.rootOf(textAt(spec, 'path'), declaration.file, declaration.root) ?? declaration.root;
  const path = joinPath(root, textAt(spec, 'path'));
  const isTaken = (component: unknown): boolean =>
    !isTrue(spec.ignoreMissingComponents) || tree.isFolder(resolved(path, asText(component)));
  const components = listAt(spec, 'components').filter(isTaken);
  const edits = editsIn({ ...spec, namespace: spec.targetNamespace, components });
  const [kind, name] = [textAt(spec, 'sourceRef', 'kind'), textAt(spec, 'sourceRef', 'name')];
  const isHere = kind !== 'ExternalArtifact' && catalog.isOwnOrigin(name);
  const mayTake = isHere && !path.includes('${') ? undefined : filesOfUnfollowed(spec, path, surroundings);
  const origin = originOf(spec.sourceRef, namespaceOf(object), surroundings);
  const prunes = isTrue(spec.prune);
  const policy = textAt(spec, 'deletionPolicy') || 'MirrorPrune';
  return {
    tool: 'flux',
    recipe: isHere
      ? kustomizeRecipe(tree, { path, edits })
      : unfollowed(mayTake, [path, edits, origin], catalog),
    paths: isHere ? [path] : [],
    elsewhere: isHere ? 0 : 1,
    mayTake,
    root,
    destination: clusterOf(spec),
    variables: isHere ? variablesOf(object, surroundings) : undefined,
    commonMetadata: recordAt(spec, 'commonMetadata'),
    unmodelled: { ...fieldsOtherThan(KNOWN, spec), ...(isHere ? origin : { sourceRef: spec.sourceRef }) },
    prunes,
    cascades: !isTrue(spec.suspend) && policy !== 'Orphan' && (policy !== 'MirrorPrune' || prunes),
    forces: isTrue(spec.force),
  };
}

/** The Kustomization that Flux Operator makes from a FluxInstance, or from the flux-instance chart's values. */
export function syncsOfInstance(document: Json): Json[] {
  const instance =
    document.kind === 'FluxInstance'
      ? document.spec
      : (at(document, 'spec', 'values', 'instance') ?? document.instance);
  const { path, url, ref, kind } = recordAt(instance, 'sync');
  if (typeof path !== 'string' || path === '') return [];
  const name = textAt(instance, 'sync', 'name') || 'flux-system';
  // These patches are mostly for the controllers, but one may alter the sync.
  const patches = listAt(instance, 'kustomize', 'patches').filter((patch) =>
    /^(Kustomization|\w+Repository)$/.test(textAt(patch, 'target', 'kind')),
  );
  const spec = { path, prune: true, sourceRef: { name }, sync: { url, ref, kind }, kustomize: { patches } };
  const metadata = { namespace: 'flux-system', name };
  return [{ apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization', metadata, spec }];
}
