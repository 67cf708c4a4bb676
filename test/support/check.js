// Runs `check` on text, with no process and no files.
import { readFileSync } from 'node:fs';
import { checkManifests } from '../../dist/commands/check/check.js';
import { decodeText } from '../../dist/config/text-file.js';
import { ManifestSet } from '../../dist/gitops/files/manifest-set.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { stringify } from 'yaml';
import { asWritten, merge } from './objects.js';

export const yamlOf = (...objects) => objects.map((object) => stringify(object)).join('---\n');

/** A side is a file's content, or a list of objects as a person would write them. */
function setOf(name, side) {
  const content = Array.isArray(side) ? yamlOf(...side.map((object) => merge(object, asWritten))) : side;
  return new ManifestSet([{ name, named: true, text: decodeText(Buffer.from(content), name) }], 'default');
}

export async function findings(base, head, policy = {}) {
  const result = await checkManifests(setOf('head.yaml', head), base && setOf('base.yaml', base), {
    ...DEFAULT_POLICY,
    ...policy,
  });
  return result.findings;
}

/** `before` and `after` are what the pipeline does with each object of the base, and of the head. */
export async function delivered({ base, head, bystanders = [], before, after }) {
  const [was, is] = [setOf('base.yaml', base), setOf('head.yaml', head)];
  for (const manifest of was.manifests.values()) manifest.delivery = before;
  for (const manifest of is.manifests.values()) manifest.delivery = after;
  const unchanged = [...setOf('unchanged.yaml', bystanders).manifests.values()];
  return (await checkManifests(is, was, DEFAULT_POLICY, unchanged)).findings;
}

/** The first code block under this heading of the GitOps guide. */
export function recipeIn(heading) {
  const guide = readFileSync(new URL('../../docs/gitops.md', import.meta.url), 'utf8');
  return new RegExp(`# ${heading}\n.*?\`{3}\\w+\n(.*?)\`{3}`, 's').exec(guide)[1];
}

export const brief = (found) =>
  found.map(({ severity, reason, name }) => `${severity} ${reason} ${name}`).sort();
