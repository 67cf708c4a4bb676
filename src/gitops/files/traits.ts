// What a file may hold, told from its text alone, so that most files need no parsing. It errs towards "may".
import { resourceName } from '../../model/resource-type.js';
import { CUSTOM_TYPES, DEFINITION } from '../../providers/index.js';
import { BUCKET_GROUPS, READ_TYPES } from './kinds.js';

const anyOf = (words: readonly string[]): string => `(?:${words.join('|').replaceAll('.', '\\.')})`;
// A key and the start of its value, in YAML or JSON, even in JSON that is itself quoted.
const key = (name: string): string => `(?:\\b|\\\\n)${name}[\\\\"']{0,2}\\s{0,80}:\\s{0,80}[\\\\"']{0,2}`;
const kindIs = (...kinds: string[]): RegExp => new RegExp(`${key('kind')}${anyOf(kinds)}(?:List)?\\b`, 'i');

const KINDS = READ_TYPES.filter(({ group }) => BUCKET_GROUPS.includes(group)).map(({ kind }) => kind);
// Flux and most cloud operators have a kind that is this one word.
const isCommon = (kind: string): boolean => /^bucket$/i.test(kind);

const ANY_SIGN = new RegExp(anyOf([...KINDS, ...BUCKET_GROUPS]), 'i');
const OUR_API = new RegExp(
  `${anyOf(BUCKET_GROUPS)}\\\\?/v\\d|${key('apiVersion')}${anyOf(BUCKET_GROUPS)}`,
  'i',
);
const SOME_API = new RegExp(`${key('apiVersion')}[\\w.-]{1,253}\\\\?/`);
const TELLING_KIND = kindIs(...KINDS.filter((kind) => !isCommon(kind)));
const SHARED_KIND = kindIs(...KINDS.filter(isCommon));
const KEY_KIND = new RegExp(
  kindIs(...CUSTOM_TYPES.flatMap(({ isOptional, kind }) => (isOptional ? kind : []))),
  'gi',
);
const SOME_KIND = new RegExp(key('kind'));
const ODD_KIND = new RegExp(`${key('kind')}(?![\\s\\\\"']|[A-Z]\\w*(?:\\\\?["']|\\\\n|[\\s,}]|$))`);
const GUARDED_DEFINITION = new RegExp(anyOf(CUSTOM_TYPES.map(resourceName)));
const API_VERSION = new RegExp(`${key('apiVersion')}[a-z]`);

/** Each piece but the first starts with its `---`, so that together they are the text. */
export const splitDocuments = (text: string): string[] => text.split(/^(?=---(?:\s|$))/m);

export const looksLikeObject = (text: string): boolean => API_VERSION.test(text) && SOME_KIND.test(text);

function documentMayHoldBucket(document: string): boolean {
  if (TELLING_KIND.test(document)) return true;
  if (document.includes(DEFINITION.kind) && GUARDED_DEFINITION.test(document)) return true;
  if (OUR_API.test(document))
    return SHARED_KIND.test(document) || !SOME_KIND.test(document) || ODD_KIND.test(document);
  return SHARED_KIND.test(document) && !SOME_API.test(document);
}

type Sign = (text: string) => boolean;

/** It takes an apiVersion too, because kubectl's cache and RBAC name kinds that they do not hold. */
function objectOf(group: string, ...kinds: string[]): Sign {
  const version = new RegExp(`${key('apiVersion')}${group === '' ? '' : `${anyOf([group])}\\\\?/`}v\\d`);
  const named = kindIs(...kinds);
  return (text) => kinds.some((kind) => text.includes(kind)) && named.test(text) && version.test(text);
}

const either =
  (...signs: Sign[]): Sign =>
  (text) =>
    signs.some((sign) => sign(text));

const AROUND = READ_TYPES.filter((type) => !BUCKET_GROUPS.includes(type.group) && type !== DEFINITION);
const generator = either(
  objectOf('argoproj.io', 'ApplicationSet'),
  objectOf('fluxcd.controlplane.io', 'ResourceSet'),
  (text) => /\bapplicationsets"?:/.test(text) && text.includes('generators'),
);
const argo = either(
  objectOf('argoproj.io', 'Application', 'ApplicationSet'),
  (text) => text.includes('repoURL') && text.includes('destination'),
);

export const SIGNS = {
  /** An object of a bucket API, even a misspelt one, or the CRD of one. */
  bucket: (text) => ANY_SIGN.test(text) && splitDocuments(text).some(documentMayHoldBucket),
  /** Its only such objects are keys. */
  onlyKeys: (text) =>
    text.search(KEY_KIND) >= 0 &&
    !splitDocuments(text.replace(KEY_KIND, 'kind: Other')).some(documentMayHoldBucket),
  /** Another kind that a verdict depends on, such as a Namespace. */
  context: either(...AROUND.map(({ group, kind }) => objectOf(group, kind))),
  /** An object that applies or generates others. HelmReleases are too many, and count only where `Tree` says so. */
  source: either(objectOf('kustomize.toolkit.fluxcd.io', 'Kustomization'), argo, generator),
  argo,
  generator,
  release: objectOf('helm.toolkit.fluxcd.io', 'HelmRelease'),
  /** Where Flux fetches files from. */
  origin: objectOf('source.toolkit.fluxcd.io', 'GitRepository', 'OCIRepository', 'HelmChart'),
  /** What Flux Operator is told to sync. */
  entry: (text) => text.includes('sync') && /FluxInstance|instance["']?\s*:/.test(text),
  /** Variables or values that a source may take. */
  settings: either(objectOf('', 'ConfigMap', 'Secret'), (text) => /(configMap|secret)Generator/.test(text)),
  /** A cluster that is registered with Argo CD. */
  cluster: (text) => /argocd\.argoproj\.io\/secret-type["']?: *["']?cluster/.test(text),
  /** An object by which another delivery tool applies a folder. */
  bundle: (text) =>
    /apiVersion["']?: *["']?(fleet\.cattle|kappctrl\.k14s|configsync\.gke|gitops\.kluctl|source\.extensions\.fluxcd)\.io|chart: flux2-sync/.test(
      text,
    ),
  guard: (text) =>
    /bucket-guard(?!\/)/.test(text) && /WebhookConfiguration|HelmRelease|Application/.test(text),
} satisfies Record<string, Sign>;

export type Trait = keyof typeof SIGNS;

/** What is judged, or leads to something that is. */
export const LEADING: Trait[] = ['bucket', 'context', 'source', 'guard'];
