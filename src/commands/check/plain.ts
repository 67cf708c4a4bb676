// Judges named files and standard input, which are manifests as a cluster would be given them.
import { existsSync } from 'node:fs';
import { InputError } from '../../config/text-file.js';
import { filesAt, type SourceFile } from '../../gitops/files/files.js';
import { ManifestSet } from '../../gitops/files/manifest-set.js';
import { isKustomizationFile } from '../../gitops/kustomize/request.js';
import { globMatcher } from '../../gitops/trees/glob.js';
import type { Policy } from '../../model/policy.js';
import { printable } from '../../text/printable.js';
import type { Outcome } from './change.js';
import { checkManifests } from './check.js';
import { fileNotChecked } from './finding.js';
import type { PlainSides } from './sides.js';
import { unlistedNotes } from './unlisted.js';

const UNBUILT =
  'has changed, but kustomizations are built only when each side is one folder. Name the top of each.';
const IGNORED =
  'is ignored by git, so the ref does not tell what it held, and prunes were not checked. Render the base too, and give it with --base.';

interface Options {
  namespace: string;
  exclude: string[];
}

function read(
  paths: string[],
  { namespace, exclude }: Options,
): { set: ManifestSet; kustomizations: SourceFile[] } {
  const isExcluded = globMatcher(exclude);
  const kustomizations: SourceFile[] = [];
  function* wanted(): Iterable<SourceFile> {
    for (const file of filesAt(paths, isExcluded)) {
      if (isKustomizationFile(file.name)) kustomizations.push(file);
      yield file;
    }
  }
  const set = new ManifestSet(wanted(), namespace);
  if (set.objects > 0 || paths.length === 0) return { set, kustomizations };
  const remedy = 'Name files or folders that hold rendered manifests';
  throw new InputError(paths.join(', '), undefined, `empty input, with no Kubernetes object. ${remedy}`);
}

export async function checkPlain(sides: PlainSides, options: Options, policy: Policy): Promise<Outcome> {
  const head = read(sides.paths, options);
  const isExcluded = globMatcher(options.exclude);
  const atRef =
    sides.base && 'files' in sides.base ? sides.base.files.filter(({ name }) => !isExcluded(name)) : [];
  const base =
    sides.base &&
    ('paths' in sides.base
      ? read(sides.base.paths, options)
      : {
          set: readAtRef(atRef, options),
          kustomizations: atRef.filter(({ name }) => isKustomizationFile(name)),
        });
  const { findings, checked, unlisted } = await checkManifests(head.set, base?.set, policy);
  const unknown = [
    ...(base ? changedKustomizations(base.kustomizations, head.kustomizations) : []).map(({ name }) =>
      fileNotChecked('Kustomization', name, UNBUILT),
    ),
    ...sides.ignored.map((path) => fileNotChecked('Path', path, IGNORED)),
  ];
  const notes = [
    ...unlistedNotes(unlisted),
    ...sides.removed.map((path) => `${path} does not exist, so it counts as removed.`),
    ...(base?.set.objects === 0
      ? ['The base has no manifests at these paths, so every object counts as new.']
      : []),
    ...head.set.skippedTemplates.map((file) => `Skipped ${printable(file)}: a template for other kinds.`),
  ];
  return { findings: [...findings, ...unknown], checked, notes };
}

function changedKustomizations(base: SourceFile[], head: SourceFile[]): SourceFile[] {
  const notIn = (files: SourceFile[], others: SourceFile[]): SourceFile[] => {
    const texts = new Set(others.map(({ text }) => text));
    return files.filter(({ text }) => !texts.has(text));
  };
  const [lost, gained] = [notIn(base, head), notIn(head, base)];
  return gained.length < lost.length ? lost : gained;
}

/** A base that cannot be read must not block the change that mends it. */
function readAtRef(files: SourceFile[], { namespace }: Options): ManifestSet {
  const isReadable = (file: SourceFile): boolean => {
    try {
      return new ManifestSet([file], namespace).objects > 0;
    } catch (error) {
      if (error instanceof InputError && existsSync(file.name)) return false;
      throw error;
    }
  };
  return new ManifestSet(files.filter(isReadable), namespace);
}
