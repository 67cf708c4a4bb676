// Sources that stand for whoever applies a kustomization, a chart or plain files, where the repository does not say.
import { posix } from 'node:path';
import { at } from '../../model/json.js';
import { showName } from '../../text/printable.js';
import { valuesNamedIn } from '../files/embedded.js';
import { SIGNS } from '../files/traits.js';
import { chartIn } from '../renderers/chart.js';
import { localChart } from '../renderers/helm.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { kustomizationsIn } from '../renderers/kustomize/layer.js';
import { guessFromValues, readPlainly, together, type Recipe, type Rendering } from '../renderers/recipe.js';
import { childOf } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';
import type { Declaration } from './source.js';

/** `namespace` is for the objects that state none. */
function unowned(
  label: string,
  file: string,
  paths: string[],
  namespace: string,
  recipeIn: (tree: Tree) => Recipe,
): Declaration {
  const terms = { paths, defaultNamespace: namespace, unmodelled: {}, prunes: true, cascades: true };
  const read: Declaration['read'] = (_, { tree }) => ({ ...terms, tool: 'unknown', recipe: recipeIn(tree) });
  return { id: 'entry', label, object: {}, file, root: '', destination: '', read };
}

export function topKustomization(tree: Tree, path: string, namespace: string): Declaration {
  const label = `the kustomization in ${showName(path || '.')}`;
  const [file = path] = kustomizationsIn(tree, path);
  return unowned(label, file, [path], namespace, (within) => kustomizeRecipe(within, { path }));
}

/** No one tool applies loose files, so one that does not parse does not hold the others back. */
export function plainManifests(named: string[], namespace: string): Declaration {
  return unowned('the manifests', named[0] ?? '', [], namespace, (tree) => {
    const files = named.filter((file) => tree.file(file));
    const render = (): Promise<Rendering> => {
      const read = readPlainly(tree, files);
      const values = read.objects.filter(({ object }) => !('kind' in object));
      const guessed = values.map(({ object, file }) => guessFromValues(object, 'a file of values', '', file));
      return Promise.resolve(together([read, ...guessed]));
    };
    return { files, manifests: files, missing: [], settings: [], render };
  });
}

/** Its real values are not known, so it is rendered with its own, or with one other file of values that it has. */
export function topChart(path: string, valuesFile: string | undefined, namespace: string): Declaration {
  const file = valuesFile ?? childOf(path, 'Chart.yaml');
  const name =
    posix
      .basename(path)
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-') ?? 'release';
  return unowned(`the chart in ${showName(path || '.')}`, file, [path], namespace, (tree) => {
    const release = { name, namespace, values: valuesFile && tree.file(file) ? [file] : [] };
    const recipe = localChart(tree, release, path, true);
    const templates = recipe.files.filter(
      (own) => /(^|\/)templates\//.test(own) && SIGNS.bucket(tree.text(own).replace(/^ *#.*/gm, '')),
    );
    const helpers = recipe.files.filter((own) => own.endsWith('.tpl')).map(tree.text);
    const render: Recipe['render'] = async (programs) => {
      const rendering = await recipe.render(programs);
      const idle = templates.filter((own) => !rendering.objects.some((rendered) => rendered.file === own));
      const { name: chart, defaults } = chartIn(tree, path);
      const blindSpots = idle.map((own) => {
        const text = tree.text(own);
        const defined = text.match(/(?<=\bdefine )"[^"]+"/g) ?? [];
        const users = recipe.files
          .map(tree.text)
          .filter((other) => defined.some((one) => other.includes(one)));
        const values = valuesNamedIn(text).map((key) => at(defaults, ...key.split('.')));
        const state = JSON.stringify([text, helpers, users, values, chart]);
        return { what: `${showName(own)} under values that are not known`, state };
      });
      return together([rendering, { objects: [], blindSpots }]);
    };
    return { ...recipe, render };
  });
}
