// Telling from its text alone whether a file can concern a bucket, so that the others need no parsing.
import { decodeText } from '../../config/text-file.js';
import { resourceName } from '../../model/resource-type.js';
import { CUSTOM_TYPES, DEFINITION } from '../../providers/index.js';
import { API_GROUPS, API_TYPES } from '../../providers/manifests.js';

const anyOf = (words: readonly string[]): string => `(?:${words.join('|').replaceAll('.', '\\.')})`;
// A key and the start of its value, in YAML or JSON, even in JSON that is itself quoted.
const key = (name: string): string => `\\b${name}[\\\\"']{0,2}\\s{0,80}:\\s{0,80}[\\\\"']{0,2}`;

const KINDS = API_TYPES.map(({ kind }) => kind);
// Flux and most cloud operators have a Bucket of their own.
const COMMON_KIND = 'Bucket';

const ANY_SIGN = new RegExp(anyOf([...KINDS, ...API_GROUPS]), 'i');
const OUR_API = new RegExp(`${anyOf(API_GROUPS)}\\\\?/v\\d|${key('apiVersion')}${anyOf(API_GROUPS)}`, 'i');
const SOME_API = new RegExp(`${key('apiVersion')}[\\w.-]{1,253}\\\\?/`);
const kindIs = (kinds: string[]): RegExp => new RegExp(`${key('kind')}${anyOf(kinds)}(?:List)?\\b`, 'i');
const TELLING_KIND = kindIs(KINDS.filter((kind) => kind !== COMMON_KIND));
const SHARED_KIND = kindIs([COMMON_KIND]);
const SOME_KIND = new RegExp(key('kind'));
const ODD_KIND = new RegExp(`${key('kind')}(?![\\s\\\\"']|[A-Z]\\w*(?:\\\\?["']|[\\s,}]|$))`);
const GUARDED_DEFINITION = new RegExp(anyOf(CUSTOM_TYPES.map(resourceName)));
const NAMESPACE_KIND = kindIs(['Namespace']);
const CORE_API = new RegExp(`${key('apiVersion')}v1\\b`);
const API_VERSION = new RegExp(`${key('apiVersion')}[a-z]`);

/** Each piece but the first starts with its `---`, so that together they are the text. */
export const splitDocuments = (text: string): string[] => text.split(/^(?=---)/m);

function documentMayHoldBucket(document: string): boolean {
  if (TELLING_KIND.test(document)) return true;
  if (document.includes(DEFINITION.kind) && GUARDED_DEFINITION.test(document)) return true;
  if (OUR_API.test(document))
    return SHARED_KIND.test(document) || !SOME_KIND.test(document) || ODD_KIND.test(document);
  return SHARED_KIND.test(document) && !SOME_API.test(document);
}

/** A bucket, claim, access, class, storage cluster or guarded CRD, even a misspelt one. */
export function mayHoldBucket(text: string): boolean {
  return ANY_SIGN.test(text) && splitDocuments(text).some(documentMayHoldBucket);
}

export const mayHoldNamespace = (text: string): boolean => NAMESPACE_KIND.test(text) && CORE_API.test(text);

export const looksLikeObject = (document: string): boolean =>
  API_VERSION.test(document) && SOME_KIND.test(document);

/** The ASCII in bytes of any encoding, which is all that these tests look at. */
export const asciiOf = (bytes: Buffer): string => bytes.toString('latin1').replace(/\0+/g, '');

/** Undefined for what is not text, unless a bucket shows through it. */
export function textOf(bytes: Buffer): string | undefined {
  try {
    return decodeText(bytes, '');
  } catch {
    const text = asciiOf(bytes);
    return mayHoldBucket(text) ? text : undefined;
  }
}
