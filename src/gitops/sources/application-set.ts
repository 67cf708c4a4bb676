// An ApplicationSet, which renders to Applications.
import { asText, at, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { showName } from '../../text/printable.js';
import { mapTexts, merged, walk, type BlindSpot } from '../files/embedded.js';
import { labelOf } from '../files/kinds.js';
import { toYaml, valuesIn } from '../files/yaml.js';
import type { Programs } from '../renderers/programs.js';
import { NO_FILES, type Rendering } from '../renderers/recipe.js';
import { joinPath, resolved } from '../trees/names.js';
import { FINALIZER, sourcesOf } from './application.js';
import type { Catalog } from './catalog.js';
import { foundBy, Generators, typeOfGenerator, UNKNOWN } from './generators.js';
import { fieldsOtherThan, namespaceOf, type Declaration, type Source, type Surroundings } from './source.js';
import { dataOf } from './variables.js';

const KNOWN = `generators template templatePatch goTemplate goTemplateOptions syncPolicy strategy preservedFields
  ignoreApplicationDifferences applyNestedSelectors`;
const STAND_IN = new RegExp(`(${UNKNOWN}[a-z0-9]+)`);

/** A stand-in in a path could be any name that is there, so each such name makes an Application. */
function withLikelyPaths(made: Json, catalog: Catalog): Json[] {
  const sources = sourcesOf(made);
  const folders = sources.map((source) => joinPath('', textAt(source, 'path')));
  const files = sources.flatMap((source, index) =>
    listAt(source, 'helm', 'valueFiles')
      .map(asText)
      .map((file) =>
        /^[$/]/.test(file) ? file.replace(/^[^/]*\//, '') : resolved(folders[index] ?? '', file),
      ),
  );
  const path = [...folders, ...files].find((candidate) => STAND_IN.test(candidate));
  if (path === undefined) return [made];
  const parts = path.split(STAND_IN);
  const pattern = new RegExp(
    `^${parts.map((part, i) => (i % 2 ? '([^/]+)' : part.replace(/\W/g, '\\$&'))).join('')}$`,
  );
  const likely = catalog.allPaths().flatMap((candidate) => {
    const match = candidate.includes(UNKNOWN) ? null : pattern.exec(candidate);
    if (!match) return [];
    const fill = (part: string): string =>
      (STAND_IN.test(part) && parts.includes(part) && match[(parts.indexOf(part) + 1) / 2]) || part;
    const filled = mapTexts(made, (text) => text.split(STAND_IN).map(fill).join('')) as Json;
    return withLikelyPaths(filled, catalog);
  });
  const isOptional =
    !folders.includes(path) && sources.some((source) => at(source, 'helm', 'ignoreMissingValueFiles'));
  return likely.length === 0 || isOptional ? [made, ...likely] : likely;
}

/** The clusters that the repository registers, with the labels that the ApplicationSet may go by. */
function registeredClusters(spec: Json, { tree }: Surroundings): BlindSpot[] {
  const text = JSON.stringify(spec);
  if (!text.includes('"clusters"')) return [];
  const secrets = tree.filesWith('cluster').flatMap(tree.objects);
  return secrets.flatMap((secret) => {
    const marks = ['labels', 'annotations'].flatMap((map) =>
      Object.entries(recordAt(secret, 'metadata', map)),
    );
    const { name, server } = dataOf(secret);
    const state = JSON.stringify([name, server, marks.filter(([key]) => text.includes(key)).sort()]);
    return secret.kind === 'Secret' ? { what: `the cluster in ${labelOf(secret)}`, state } : [];
  });
}

export function applicationSet({ object, file }: Declaration, surroundings: Surroundings): Source {
  const { tree } = surroundings;
  const spec = recordAt(object, 'spec');
  const gits = [...walk(spec.generators)].flatMap(([key, git]) => (key === 'git' ? [git] : []));
  const found = gits.flatMap((git) => foundBy(git, tree));
  const clusters = registeredClusters(spec, surroundings);

  const applicationOf = (filled: unknown): Json => {
    const made = merged(at(filled, 'template'), valuesIn(textAt(filled, 'patch'))?.[0]);
    const own = listAt(made, 'metadata', 'finalizers');
    const isPreserved = at(spec, 'syncPolicy', 'preserveResourcesOnDeletion') === true;
    const metadata = {
      namespace: namespaceOf(object),
      finalizers: own.length > 0 || isPreserved ? own : [FINALIZER],
    };
    return merged(made, { apiVersion: object.apiVersion, kind: 'Application', metadata });
  };
  const render = async (programs: Programs): Promise<Rendering> => {
    const generators = new Generators(spec, surroundings, programs);
    const made = listAt(spec, 'generators').map(async (generator) => {
      const template = merged(spec.template, at(generator, typeOfGenerator(generator), 'template'));
      return generators.fill({ template, patch: spec.templatePatch }, await generators.run(generator));
    });
    const applications = (await Promise.all(made)).flat().map(applicationOf);
    const unknown = generators.unknown.map((generator) => ({
      what: `its ${showName(typeOfGenerator(generator))} generator`,
      state: JSON.stringify(generator),
    }));
    const likely = applications.flatMap((one) => withLikelyPaths(one, surroundings.catalog));
    return { objects: likely.map((one) => ({ object: one, file })), blindSpots: [...unknown, ...clusters] };
  };
  return {
    tool: 'generator',
    recipe: {
      ...NO_FILES,
      files: found.filter((path) => tree.file(path)),
      settings: [found, clusters],
      inline: toYaml(object),
      isTemplated: true,
      render,
    },
    paths: [],
    unmodelled: {
      ...fieldsOtherThan(KNOWN, spec),
      "a git generator's revision": new Set(gits.map((git) => at(git, 'revision') || 'HEAD')),
    },
    prunes: !/^create-(only|update)$/.test(textAt(spec, 'syncPolicy', 'applicationsSync')),
    cascades: true,
  };
}
