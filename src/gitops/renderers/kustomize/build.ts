// Builds a folder with the real kustomize, in a scratch copy that holds the build's inputs and nothing else.
import { join } from 'node:path';
import { messageOf } from '../../../model/errors.js';
import { recordAt, textAt, type Json } from '../../../model/json.js';
import type { BlindSpot } from '../../files/embedded.js';
import { TOO_MANY_ALIASES, toJson } from '../../files/yaml.js';
import { parentOf } from '../../trees/names.js';
import { scratchFolder, type ScratchFiles } from '../../trees/scratch.js';
import { isKustomizationFile, type Tree } from '../../trees/tree.js';
import { isExplicit } from '../folder.js';
import { MissingProgram, type Programs } from '../programs.js';
import { combined, keyOf, objectsInOutput, readPlainly, type Recipe, type Rendering } from '../recipe.js';
import { nestedLayer, topLayer, type BuildRequest } from './kustomization.js';
import { kustomizationsIn, scratchPath, withTreePaths, type Layer } from './layer.js';

const ORIGIN = 'config.kubernetes.io/origin';

async function filesOf(layers: Layer[], programs: Programs): Promise<ScratchFiles> {
  const files: ScratchFiles = new Map();
  for (const { tree, folder, file, kustomization, copies, texts } of layers) {
    const here = scratchPath(folder);
    for (const [name, text] of [...texts, ['kustomization.yaml', toJson(kustomization)] as const]) {
      // kustomize may take that key for a merge, and so find fields that were not seen here.
      if (typeof text === 'string' && text.includes('"<<":'))
        throw new Error(`${file} has the quoted key <<`);
      files.set(`${here}/${name}`, typeof text === 'string' ? text : await text(programs));
    }
    for (const [name, path] of copies) {
      const stored = tree.file(path);
      if (/[\s[]\*\w/.test(tree.text(path)) && stored?.parsed.fault?.problem.startsWith(TOO_MANY_ALIASES))
        throw new Error(`${path}: ${TOO_MANY_ALIASES}`);
      files.set(`${here}/${name}`, stored ?? '');
    }
  }
  return files;
}

/** Takes the annotation off, and gives the file that it names: for a generated object, the kustomization. */
function takeOrigin(object: Json, { tree, folder, file }: Layer): string {
  const metadata = recordAt(object, 'metadata');
  const annotations = recordAt(metadata, 'annotations');
  const named = /^(?:path|configuredIn): (\S+)$/m.exec(textAt(annotations, ORIGIN))?.[1] ?? '';
  Reflect.deleteProperty(annotations, ORIGIN);
  if (Object.keys(annotations).length === 0) delete metadata.annotations;
  const path = withTreePaths(
    `${scratchPath(folder)}/${named.replace(/inline-\d+\.yaml$/, 'kustomization.yaml')}`,
  );
  if (isKustomizationFile(path)) return kustomizationsIn(tree, parentOf(path))[0] ?? file;
  return tree.file(path) ? path : file;
}

/** With no flags, kustomize runs no plugin and reads no file outside a kustomization's folder. */
async function build(layers: Layer[], top: Layer, programs: Programs): Promise<Rendering> {
  const files = await filesOf(layers, programs);
  try {
    const output = await programs.run('kustomize', ['.'], () =>
      join(scratchFolder(files), scratchPath(top.folder)),
    );
    return { objects: objectsInOutput(output, (object) => takeOrigin(object, top)) };
  } catch (error) {
    if (error instanceof MissingProgram) throw error;
    // kustomize wraps the cause in a clause for each folder above it.
    const cause = withTreePaths(messageOf(error))
      .replace(/^.*recursed accumulation of path '[^']*': /s, '')
      .replace(/^.*must resolve to a file': /s, '')
      .replace(/^(accumulating resources: )+/, '');
    throw new Error(cause, { cause: error });
  }
}

function recipeOf(tree: Tree, request: BuildRequest): Recipe {
  const top = topLayer(tree, request);
  const layers = new Map([[top.folder, top]]);
  for (const { bases } of layers.values())
    for (const folder of bases) if (!layers.has(folder)) layers.set(folder, nestedLayer(tree, folder));
  const all = <T>(list: (layer: Layer) => T[]): T[] => [...new Set([...layers.values()].flatMap(list))];
  const [problems, blindSpots] = [all((layer) => layer.problems), all((layer) => layer.remotes)];
  const charts = all((layer) => layer.charts);
  const inputs = {
    files: all(({ files }) => files),
    manifests: all(({ manifests }) => manifests),
    missing: problems.map(({ path }) => path),
    settings: request,
    hasRemotes: blindSpots.length > 0,
  };
  const render = async (programs: Programs): Promise<Rendering> => {
    if (problems[0]) throw new Error(problems[0].message);
    const hasEdits = Object.values(request.edits ?? {}).some((edit) => Object.keys(edit).length > 0);
    // Flux builds even a plain folder, and that fails in its own ways.
    const isPlain =
      isExplicit(request.directory) ||
      (!inputs.files.some(isKustomizationFile) &&
        (request.directory ?? !(hasEdits || programs.commandOf('kustomize'))));
    if (!isPlain) {
      const key = keyOf(whole, tree);
      return { ...(await programs.once(key, () => build([...layers.values()], top, programs))), blindSpots };
    }
    const unread = inputs.manifests.find((file) => tree.has(file, 'source') && tree.file(file)?.parsed.fault);
    if (unread !== undefined) throw new Error(`${unread} is not valid YAML`);
    return { ...readPlainly(tree, inputs.manifests), blindSpots };
  };
  const whole = combined([{ ...inputs, render }, ...charts]);
  // What is not rendered is renamed all the same.
  const naming = JSON.stringify(
    ['namespace', 'nameprefix', 'namesuffix'].map((key) => top.kustomization[key]),
  );
  const renamed = (spot: BlindSpot): BlindSpot => ({ ...spot, state: spot.state + naming });
  // What its charts make is in no file, but the rest is, and shows what a broken build would give.
  return {
    ...whole,
    render: (programs) =>
      whole.render(programs).then((made) => ({ ...made, blindSpots: made.blindSpots?.map(renamed) })),
    isTemplated: charts.some(({ files }) => files.some((file) => tree.chartOf(file) !== undefined)),
  };
}

export function kustomizeRecipe(tree: Tree, request: BuildRequest): Recipe {
  return tree.once(JSON.stringify(request), () => recipeOf(tree, request));
}
