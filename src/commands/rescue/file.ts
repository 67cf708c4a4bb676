// The file that a rescue saves before it changes anything. It holds manifests that kubectl can create, under a comment
// with what a later run needs in order to finish. Version 1 has one manifest. Version 2 ends with a claim's.
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { decodeText, readBytes } from '../../config/text-file.js';
import type { Adopter } from '../../model/adopter.js';
import { fileProblem, UserError } from '../../model/errors.js';
import { at, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import type { Bucket, Named, Ref } from '../../model/objects.js';
import { apiVersionOf, bucketTypeOf, type BucketType } from '../../model/resource-type.js';
import { adopterOf, findType } from '../../providers/index.js';
import { safeJson, safeYaml } from '../../text/serialize.js';
import { planOf, type Past, type RescuePlan } from './plan.js';

const HEADER = '# bucket-guard rescue: ';
const END = '# end of rescue';
const SUFFIX = '.rescue.yaml';
const SIZE_LIMIT = 8 * 2 ** 20;

// No object's name has an underscore.
const prefixOf = ({ namespace, name }: Ref): string => `${namespace}.${name.slice(0, 120)}.`;
const bucketPart = (name: string): string => `${name.slice(0, 80)}_`;
const claimPart = ({ namespace, name }: Ref): string => `_${namespace}.${name.slice(0, 80)}.`;

/** With the UID, so that the file of an earlier rescue is never overwritten. */
export function fileFor(old: Bucket, folder: string): string {
  const prefix = old.claim ? bucketPart(old.name) + claimPart(old.claim).slice(1) : prefixOf(old);
  return join(folder, prefix + old.uid.slice(0, 8) + SUFFIX);
}

function mayBeOf(target: Named, file: string): boolean {
  if (target.type.role === 'claim') return file.includes(claimPart(target));
  if (!target.type.namespaced) return file.startsWith(bucketPart(target.name));
  return file.startsWith(prefixOf(target)) && !file.includes('_');
}

/** kubectl reads YAML 1.1, in which an unquoted `on` or `no` is not text. */
export const manifestsText = (manifests: Json[]): string =>
  manifests.map((manifest) => safeYaml(manifest)).join('---\n');

function saveFile(file: string, header: Json, manifests: Json[]): void {
  try {
    writeFileSync(file, `${HEADER}${safeJson(header)}\n${manifestsText(manifests)}${END}\n`, { flush: true });
  } catch (error) {
    throw new UserError(
      `cannot save ${file}: ${fileProblem(error)}. Nothing was changed. Run this in a folder that you can write`,
    );
  }
}

export function savePlan(plan: RescuePlan, server: string): void {
  const { origin, file, old, oldClaim, owners, parts, bucket } = plan;
  if (origin !== 'object' || !file || !old) return;
  const from = oldClaim && {
    namespace: oldClaim.namespace,
    name: oldClaim.name,
    bucketName: oldClaim.bucketName,
  };
  const header = {
    uid: old.uid,
    server,
    managedFields: owners.bucket,
    from: {
      apiVersion: apiVersionOf(old.type),
      kind: old.type.kind,
      namespace: old.namespace,
      name: old.name,
    },
    kinds: parts.map(({ kind }) => kind.kind),
    bucketId: bucket.adoptedId,
    driver: bucket.driver,
    ...(plan.home.type?.role === 'claim' && { version: 2, claim: { from, managedFields: owners.claim } }),
  };
  // The ID comes last, so that even kubectl cannot adopt the bucket with part of a spec.
  const isId = ([, value]: [string, unknown]): number => Number(value === bucket.adoptedId);
  const manifests = parts.map(({ manifest, type }) => {
    const spec = Object.entries(recordAt(manifest, 'spec')).sort((a, b) => isId(a) - isId(b));
    return type ? { ...manifest, spec: Object.fromEntries(spec) } : manifest;
  });
  saveFile(file, header, manifests);
}

const readText = (file: string): string => decodeText(readBytes(file, file, SIZE_LIMIT), file);

/** The rescues that were saved on that cluster under such names, newest first. */
export function savedPlans(folder: string, server: string, isNamed: (file: string) => boolean): RescuePlan[] {
  return readdirSync(folder)
    .filter((name) => isNamed(name) && name.endsWith(SUFFIX))
    .map((name) => join(folder, name))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
    .map((file) => parsePlan(readText(file), file))
    .filter((plan) => plan.server === server);
}

export function findSaved(target: Named, server: string, folder: string | undefined): RescuePlan | undefined {
  if (folder === undefined) return undefined;
  const plans = savedPlans(folder, server, (name) => mayBeOf(target, name)).filter(
    ({ old, oldClaim }) =>
      old?.type === bucketTypeOf(target.type) &&
      (target.type.role === 'claim' ? oldClaim : old)?.name === target.name,
  );
  if (new Set(plans.map(({ bucket }) => bucket.adoptedId)).size <= 1) return plans[0];
  throw new UserError(
    `${plans.map(({ file }) => file).join(' and ')} name different buckets. Move away all but the right one`,
  );
}

/** What is wrong with a file. */
class Flaw extends Error {}

/** `read` throws if the file is not whole. */
function parseFile<T>(
  text: string,
  file: string,
  read: (header: Json, manifests: Json[], hasEnd: boolean) => T,
): T {
  try {
    const lines = text.split('\n').map((line) => line.trim());
    const header = recordAt(
      JSON.parse(lines.find((line) => line.startsWith(HEADER))?.slice(HEADER.length) ?? ''),
    );
    if (![undefined, 1, 2].includes(header.version as number))
      throw new UserError(`${file} was saved by a later release. Finish the rescue with that one`);
    const documents = parseAllDocuments(text, { logLevel: 'error', merge: true });
    const [fault] = documents.flatMap(({ errors }) => errors);
    if (fault) throw new Flaw(`line ${fault.linePos?.[0].line ?? 1} is not valid YAML`);
    const manifests = documents
      .map((document) => document.toJS() as unknown)
      .filter((value) => value !== null);
    return read(
      header,
      manifests.map((manifest) => recordAt(manifest)),
      lines.includes(END),
    );
  } catch (error) {
    if (error instanceof UserError) throw error;
    const flaw = error instanceof Flaw ? error.message : 'its first comment or a manifest cannot be read';
    throw new UserError(
      `${file} is cut short, or not as rescue saved it: ${flaw}. Move it away and run this again, to work from the bucket's Leftover`,
    );
  }
}

/** What the rescue of a namespace saves beside the files of its buckets. */
export interface SavedNamespace {
  /** Of the namespace that was deleted. '' if that is not known. */
  uid: string;
  /** When it was deleted, or 0. */
  since: number;
  /** The names of its buckets' files. */
  files: string[];
  manifest: Json;
}

export function saveNamespace(
  file: string,
  { uid, since, files, manifest }: SavedNamespace,
  server: string,
): void {
  saveFile(file, { uid, server, since, files }, [manifest]);
}

/** Undefined unless one was saved on that cluster. */
export function savedNamespace(file: string, server: string): SavedNamespace | undefined {
  if (!existsSync(file)) return undefined;
  return parseFile(readText(file), file, (header, [manifest], hasEnd) => {
    if (!manifest || !hasEnd) throw new Flaw('its end is missing');
    if (header.server !== server) return undefined;
    const files = listAt(header, 'files').map(String);
    return { uid: textAt(header, 'uid'), since: Number(header.since) || 0, files, manifest };
  });
}

export function parsePlan(text: string, file: string): RescuePlan & { server: string } {
  return parseFile(text, file, (header, manifests, hasEnd) => {
    const past = pastIn(header, manifests.at(-1) ?? {});
    const { type, claimType } = past.adopter;
    const kinds = header.kinds ?? (header.version === 2 ? [type.kind, claimType?.kind] : [type.kind]);
    const plan = planOf({ ...past, file }, manifests, textAt(header, 'bucketId'), textAt(header, 'driver'));
    const isWhole =
      isDeepStrictEqual(
        manifests.map(({ kind }) => kind),
        kinds,
      ) && (header.from ? hasEnd : endsWhole(text, plan));
    if (!isWhole) throw new Flaw('a manifest or the end is missing');
    if (plan.parts.some(({ name }) => name === '')) throw new Flaw('a manifest has no name');
    if (plan.bucket.adoptedId === '' || plan.bucket.policy !== 'Retain')
      throw new Flaw('it does not adopt a bucket with Retain');
    return { ...plan, server: textAt(header, 'server') };
  });
}

function bucketTypeIn(object: unknown): BucketType | undefined {
  const [group = '', version = ''] = textAt(object, 'apiVersion').split('/');
  const type = findType(group, version, textAt(object, 'kind'));
  return type && bucketTypeOf(type);
}

function pastIn(header: Json, last: Json): Past {
  const adopter: Adopter | undefined = adopterOf(bucketTypeIn(last));
  if (!adopter) throw new Flaw('its last manifest is of no known kind');
  const refIn = (value: unknown): Ref => ({
    namespace: textAt(value, 'namespace'),
    name: textAt(value, 'name'),
  });
  const claim = at(header, 'claim', 'from');
  return {
    origin: 'file',
    adopter,
    old: {
      ...refIn(header.from ?? last.metadata),
      type: bucketTypeIn(header.from) ?? adopter.type,
      uid: textAt(header, 'uid'),
    },
    oldClaim: adopter.claimType && {
      ...refIn(claim),
      type: adopter.claimType,
      bucketName: textAt(claim, 'bucketName'),
    },
    owners: { bucket: listAt(header, 'managedFields'), claim: listAt(header, 'claim', 'managedFields') },
    notes: [],
  };
}

/**
 * A file without `from` in its header has no end mark. It ends with the ID, unless the old spec had one already.
 * Then it must end with a whole line, and have every field that the header names an owner for.
 */
function endsWhole(text: string, { adopter, home: { manifest }, bucket, owners }: RescuePlan): boolean {
  if (!adopter.looksWhole?.(manifest)) return false;
  if (Object.values(recordAt(manifest, 'spec')).at(-1) === bucket.adoptedId) return true;
  return (
    text.endsWith('\n') &&
    (owners.bucket ?? [])
      .filter((entry) => at(entry, 'apiVersion') === manifest.apiVersion)
      .every((entry) => hasFields(manifest.spec, recordAt(entry, 'fieldsV1', 'f:spec')))
  );
}

function hasFields(value: unknown, owned: Json): boolean {
  return (
    value !== undefined &&
    value !== null &&
    Object.keys(owned)
      .filter((key) => key.startsWith('f:'))
      .every((key) => hasFields(at(value, key.slice(2)), recordAt(owned, key)))
  );
}
