// The file that a rescue saves before it changes anything. It is a manifest that kubectl can create, and
// its first line holds what a later run needs in order to finish. Version 2 has a second manifest, the claim's.
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { decodeText, readBytes } from '../../config/text-file.js';
import type { Adopter } from '../../model/adopter.js';
import { fileProblem, UserError } from '../../model/errors.js';
import { at, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import type { Named, Ref } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import { safeJson, safeYaml } from '../../text/serialize.js';
import { withoutOptOut, type ClaimPlan, type Plan } from './plan.js';

const HEADER = '# bucket-guard rescue: ';
const END = '# end of rescue';
const SUFFIX = '.rescue.yaml';
const SIZE_LIMIT = 8 * 2 ** 20;

const prefixOf = ({ namespace, name }: Ref): string => `${namespace}.${name.slice(0, 120)}.`;

const bucketPart = (name: string): string => `${name.slice(0, 80)}_`;
const claimPart = ({ namespace, name }: Ref): string => `_${namespace}.${name.slice(0, 80)}.`;

/** With the UID, so that the file of an earlier rescue is never overwritten. No object's name has an underscore. */
export function fileFor(old: Ref & { uid: string }, folder: string, claim?: Ref): string {
  const prefix = claim ? bucketPart(old.name) + claimPart(claim).slice(1) : prefixOf(old);
  return join(folder, prefix + old.uid.slice(0, 8) + SUFFIX);
}

function mayBeOf(target: Named, file: string): boolean {
  if (target.type.role === 'claim') return file.includes(claimPart(target));
  if (!target.type.namespaced) return file.startsWith(bucketPart(target.name));
  return file.startsWith(prefixOf(target)) && !file.includes('_');
}

export function saveRecord(
  file: string,
  { old, managedFields, manifest, bucketId, claim }: Plan,
  server: string,
): void {
  const header = {
    uid: old?.uid,
    server,
    managedFields,
    from: { namespace: old?.namespace, name: old?.name },
    ...(claim && { version: 2, claim: { from: claim.from, managedFields: claim.managedFields } }),
  };
  // The ID comes last, so that even kubectl cannot adopt the bucket with part of a spec.
  const spec = Object.entries(recordAt(manifest, 'spec')).sort(
    ([, a], [, b]) => Number(a === bucketId) - Number(b === bucketId),
  );
  // kubectl reads YAML 1.1, in which an unquoted `on` or `no` is not text.
  const body = [{ ...manifest, spec: Object.fromEntries(spec) }, ...(claim ? [claim.manifest] : [])]
    .map((document) => safeYaml(document))
    .join('---\n');
  try {
    writeFileSync(file, `${HEADER}${safeJson(header)}\n${body}${END}\n`, { flush: true });
  } catch (error) {
    throw new UserError(
      `cannot save ${file}: ${fileProblem(error)}. Nothing was changed. Run this in a folder that you can write`,
    );
  }
}

/** The newest saved rescue of that object on that cluster. */
export function findRecord(
  target: Named,
  adopter: Adopter,
  server: string,
  folder: string,
): Plan | undefined {
  const plans = readdirSync(folder)
    .filter((name) => mayBeOf(target, name) && name.endsWith(SUFFIX))
    .map((name) => join(folder, name))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
    .map((file) => parseRecord(decodeText(readBytes(file, file, SIZE_LIMIT), file), file, adopter))
    .filter(
      (plan) =>
        plan.server === server &&
        (target.type.role === 'claim' ? plan.claim?.from : plan.old)?.name === target.name,
    );
  if (new Set(plans.map(({ bucketId }) => bucketId)).size <= 1) return plans[0];
  throw new UserError(
    `${plans.map(({ file }) => file).join(' and ')} name different buckets. Move away all but the right one`,
  );
}

export function parseRecord(text: string, file: string, adopter: Adopter): Plan & { server: string } {
  try {
    const header = recordAt(JSON.parse(text.slice(HEADER.length, text.indexOf('\n'))));
    const [manifest = {}, claim] = manifestsIn(text, header, adopter);
    const bucket = readObject(adopter.type, manifest);
    const managedFields = listAt(header, 'managedFields');
    const isWhole = header.from
      ? text.trimEnd().endsWith(`\n${END}`)
      : adopter.looksWhole(manifest) && endsWhole(text, manifest, bucket.adoptedId, managedFields);
    if (!isWhole || bucket.adoptedId === '' || bucket.policy !== 'Retain') throw new Error('incomplete');
    const from = header.from ?? bucket;
    return {
      origin: 'file',
      adopter,
      bucketId: bucket.adoptedId,
      manifest: withoutOptOut(manifest),
      old: { namespace: textAt(from, 'namespace'), name: textAt(from, 'name'), uid: textAt(header, 'uid') },
      managedFields,
      ...(claim && { claim: claimPlanOf(claim, recordAt(header, 'claim')) }),
      file,
      notes: [],
      server: textAt(header, 'server'),
    };
  } catch (error) {
    if (error instanceof UserError) throw new UserError(`${file} ${error.message}`);
    throw new UserError(
      `${file} is cut short, or not as rescue saved it. Move it away and run this again, to work from the bucket's Leftover`,
    );
  }
}

/** Throws unless the file has just the manifests that its version has. */
function manifestsIn(text: string, { version = 1 }: Json, { type, claims }: Adopter): Json[] {
  if (version !== 1 && version !== 2)
    throw new UserError('was saved by a later release. Finish the rescue with that one');
  const kinds = version === 1 ? [type.kind] : [type.kind, claims?.type.kind];
  const manifests = parseAllDocuments(text, { logLevel: 'error' }).map((document) => {
    if (document.errors.length > 0) throw new Error('not YAML');
    return recordAt(document.toJS());
  });
  if (
    !isDeepStrictEqual(
      manifests.map(({ kind }) => kind),
      kinds,
    )
  )
    throw new Error('other manifests');
  return manifests;
}

function claimPlanOf(manifest: Json, header: Json): ClaimPlan {
  const from = (key: string): string => textAt(header, 'from', key);
  return {
    manifest: withoutOptOut(manifest),
    from: { namespace: from('namespace'), name: from('name'), bucketName: from('bucketName') },
    managedFields: listAt(header, 'managedFields'),
  };
}

/**
 * A file without `from` in its header has no end mark. It ends with the ID, unless the old spec had one already.
 * Then it must end with a whole line, and have every field that the header names an owner for.
 */
function endsWhole(text: string, manifest: Json, bucketId: string, managedFields: unknown[]): boolean {
  if (Object.values(recordAt(manifest, 'spec')).at(-1) === bucketId) return true;
  return (
    text.endsWith('\n') &&
    managedFields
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
