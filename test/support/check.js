// Runs `check` on text, with no process and no files.
import { readFileSync } from 'node:fs';
import { checkManifests } from '../../dist/commands/check/check.js';
import { checkPlain } from '../../dist/commands/check/plain.js';
import { parseText } from '../../dist/gitops/files/documents.js';
import { StoredFile } from '../../dist/gitops/files/file.js';
import { identityOf, manifestOf } from '../../dist/commands/check/input/manifest.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { stringify } from 'yaml';
import { asWritten, merge } from './objects.js';

export const yamlOf = (...objects) => objects.map((object) => stringify(object)).join('---\n');

/** A side is a file's content, or a list of objects as a person would write them. */
const contentOf = (side) =>
  Array.isArray(side) ? yamlOf(...side.map((object) => merge(object, asWritten))) : side;

/** As `check head.yaml --base base.yaml`. */
export function checkTexts(base, head, policy = {}, how = 'named') {
  const sideOf = (name, side) => ({
    paths: [name],
    files: [{ file: new StoredFile(name, Buffer.from(contentOf(side))), how }],
  });
  return checkPlain(
    { head: sideOf('head.yaml', head), base: base && sideOf('base.yaml', base), removed: [], ignored: [] },
    { namespace: 'default', policies: [{ ...DEFAULT_POLICY, ...policy }] },
  );
}

export const findings = async (...args) => (await checkTexts(...args)).findings;

/** `before` and `after` are what the pipeline does with each object of the base, and of the head. */
export async function delivered({ base, head, bystanders = [], before, after }) {
  const read = (name, side, delivery) =>
    parseText(contentOf(side)).documents.map((parsed) => ({
      ...manifestOf(parsed, name, 'default'),
      delivery,
    }));
  const sideOf = (manifests) => new Map(manifests.map((manifest) => [identityOf(manifest), manifest]));
  const [was, is] = [sideOf(read('base.yaml', base, before)), sideOf(read('head.yaml', head, after))];
  return (await checkManifests(is, was, DEFAULT_POLICY, sideOf(read('unchanged.yaml', bystanders)))).findings;
}

/** The first code block under this heading of the GitOps guide. */
export function recipeIn(heading) {
  const guide = readFileSync(new URL('../../docs/gitops.md', import.meta.url), 'utf8');
  return new RegExp(`# ${heading}\n.*?\`{3}\\w+\n(.*?)\`{3}`, 's').exec(guide)[1];
}

export const brief = (found) =>
  found.map(({ severity, reason, name }) => `${severity} ${reason} ${name}`).sort();
