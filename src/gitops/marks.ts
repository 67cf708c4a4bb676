// What Flux and Argo CD are told to do with an object.
import { asText, at, recordAt, textAt, type Json } from '../model/json.js';

function flux(object: Json, key: string, value: string): boolean {
  const has = (map: string): boolean =>
    textAt(object, 'metadata', map, `kustomize.toolkit.fluxcd.io/${key}`).toLowerCase() === value;
  return has('annotations') || has('labels');
}

export function hasSyncOption(object: Json, option: string): boolean {
  const options = annotation(object, 'argocd.argoproj.io/sync-options');
  return options.split(',').some((given) => given.trim() === option);
}

const annotation = (object: Json, key: string): string => textAt(object, 'metadata', 'annotations', key);

/** `generator` is an ApplicationSet or a ResourceSet. */
export type DeliveryTool = 'flux' | 'helm' | 'argo' | 'generator' | 'unknown';

const FLUX_SPARES = { prune: 'disabled', reconcile: 'disabled', ssa: 'ignore' };

/** Whether its marks keep an object that leaves its source, or whose source is deleted. */
export function isSpared(tool: DeliveryTool, object: Json, from: 'prune' | 'cascade'): boolean {
  const byFlux = Object.entries(FLUX_SPARES).some(([key, value]) => flux(object, key, value));
  const byHelm = annotation(object, 'helm.sh/resource-policy') === 'keep';
  return {
    flux: byFlux,
    helm: byHelm,
    argo:
      from === 'prune'
        ? hasSyncOption(object, 'Prune=false')
        : hasSyncOption(object, 'Delete=false') || byHelm,
    generator: annotation(object, 'fluxcd.controlplane.io/prune') === 'disabled',
    unknown: byFlux || hasSyncOption(object, 'Prune=false'),
  }[tool];
}

/** What to merge first, so that an object can pass from one source to another. */
export const SPARING_MARKS: Record<DeliveryTool, string> = {
  flux: 'kustomize.toolkit.fluxcd.io/prune: disabled',
  helm: 'helm.sh/resource-policy: keep',
  argo: 'argocd.argoproj.io/sync-options: Prune=false,Delete=false',
  generator: 'fluxcd.controlplane.io/prune: disabled',
  unknown: 'kustomize.toolkit.fluxcd.io/prune: disabled',
};

/** Flux creates it, and applies no later edit. */
export const isOnlyCreated = (object: Json): boolean => flux(object, 'ssa', 'ifnotpresent');

// Argo CD does not apply a Skip at all, and neither tool runs Helm 2's crd-install as a hook.
const HOOKS = { 'helm.sh/hook': 'crd-install', 'argocd.argoproj.io/hook': 'Skip' };

/** The annotation that makes it a hook, if it has one. */
export function hookMark(object: Json): string | undefined {
  return Object.entries(HOOKS).find(
    ([key, inert]) => !['', inert].includes(annotation(object, key).trim()),
  )?.[0];
}

/** The mark that has the object deleted and created again when a change is refused as immutable. */
export function forceMark(object: Json): string | undefined {
  return flux(object, 'force', 'enabled') ? 'kustomize.toolkit.fluxcd.io/force' : undefined;
}

/** The mark that has the object deleted and created again to apply any change. */
export function replaceMark(object: Json): string | undefined {
  return hasSyncOption(object, 'Force=true') && hasSyncOption(object, 'Replace=true')
    ? 'Force=true,Replace=true'
    : undefined;
}

const NAME = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const PREFIX = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\//;

/** The first label or annotation that the API server would refuse, among those that `stored` does not have. */
export function invalidMetadata(object: Json, stored: Json = {}): string | undefined {
  for (const map of ['label', 'annotation']) {
    for (const [key, value] of Object.entries(recordAt(object, 'metadata', `${map}s`))) {
      const isValid =
        NAME.test(key.replace(PREFIX, '')) && (map !== 'label' || value === '' || NAME.test(asText(value)));
      if (!isValid && value !== at(stored, 'metadata', `${map}s`, key)) return `the ${map} ${key}`;
    }
  }
  return undefined;
}

/** It was read from a cluster, as by `kubectl get -o yaml`, and so has fields that no pipeline wrote. */
export function isDump(object: Json): boolean {
  return textAt(object, 'metadata', 'uid') !== '';
}
