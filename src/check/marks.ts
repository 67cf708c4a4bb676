// What Flux and Argo CD are told to do with an object.
import { textAt, type Json } from '../model/json.js';

function flux(object: Json, key: string, value: string): boolean {
  const has = (map: string): boolean =>
    textAt(object, 'metadata', map, `kustomize.toolkit.fluxcd.io/${key}`).toLowerCase() === value;
  return has('annotations') || has('labels');
}

function argo(object: Json, option: string): boolean {
  const options = textAt(object, 'metadata', 'annotations', 'argocd.argoproj.io/sync-options');
  return options.split(',').some((given) => given.trim() === option);
}

export function isNeverPruned(object: Json): boolean {
  return flux(object, 'prune', 'disabled') || argo(object, 'Prune=false');
}

/** The mark that has the object deleted and created again to apply a change, if it has one. */
export function recreateMark(object: Json): string | undefined {
  if (flux(object, 'force', 'enabled')) return 'kustomize.toolkit.fluxcd.io/force';
  return argo(object, 'Force=true') && argo(object, 'Replace=true') ? 'Force=true,Replace=true' : undefined;
}

/** It was read from a cluster, as by `kubectl get -o yaml`, and so has fields that no pipeline wrote. */
export function isDump(object: Json): boolean {
  return textAt(object, 'metadata', 'uid') !== '';
}
