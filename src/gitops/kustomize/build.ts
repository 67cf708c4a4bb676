// Builds with the real kustomize, in a scratch copy that holds the build's inputs and nothing else.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.js';
import { isRecord, recordAt, textAt, type Json } from '../../model/json.js';
import { printable, shorten } from '../../text/printable.js';
import { parentOf } from '../trees/names.js';
import { FILE_LIMIT, type Tree } from '../trees/tree.js';
import { inputsOf, type Inputs } from './inputs.js';
import type { Layer } from './layer.js';
import { loadAll, serialize } from './parse.js';
import { findProgram, runProgram, type Limits, type Program } from './program.js';
import { isKustomizationFile, kustomizationIn, type BuildRequest } from './request.js';
import { scratchFolder, withTreePaths } from './scratch-names.js';

export interface BuiltObject {
  object: Json;
  /** Where it comes from: for a generated object, the kustomization. */
  file: string | undefined;
}

/** Shared by everyone who asks for the same build, so it must not be changed. */
export type Build = { objects: BuiltObject[] } | { failure: string };

const LIMITS: Limits = { timeMs: 60_000, outputBytes: 2 * FILE_LIMIT };
const COPY_LIMIT = 8 * FILE_LIMIT;
const ORIGIN = 'config.kubernetes.io/origin';

function writeLayers(scratch: string, layers: Layer[]): void {
  let size = 0;
  for (const { tree, folder, kustomization, copies, texts } of layers) {
    const here = join(scratch, scratchFolder(folder));
    const write = (name: string, content: Buffer | string): void => {
      size += content.length;
      if (size > COPY_LIMIT)
        throw new Error(`its files are larger than the limit of ${COPY_LIMIT / 2 ** 20} MiB`);
      writeFileSync(join(here, name), content);
    };
    mkdirSync(here, { recursive: true });
    write('kustomization.yaml', serialize(kustomization));
    for (const [name, file] of copies) write(name, tree.read(file));
    for (const [name, text] of texts) write(name, text);
  }
}

/** Takes the annotation off, and gives the file that it names. */
function takeOrigin(object: Json, { tree, folder }: Layer): string | undefined {
  const metadata = recordAt(object, 'metadata');
  const annotations = recordAt(metadata, 'annotations');
  const named = /^(?:path|configuredIn): (\S+)$/m.exec(textAt(annotations, ORIGIN))?.[1];
  Reflect.deleteProperty(annotations, ORIGIN);
  if (Object.keys(annotations).length === 0) delete metadata.annotations;
  if (named === undefined) return undefined;
  const path = withTreePaths(`${scratchFolder(folder)}/${named}`);
  if (isKustomizationFile(named)) return kustomizationIn(tree, parentOf(path));
  return tree.isFile(path) ? path : undefined;
}

function failure(message: string): Build {
  // kustomize wraps the cause in a clause for each folder above it.
  const cause = message
    .replace(/^.*recursed accumulation of path '[^']*': /s, '')
    .replace(/^.*must resolve to a file': /s, '')
    .replace(/^(accumulating resources: )+/, '');
  return { failure: shorten(printable(cause.replace(/\s+/g, ' ').trim()), 400) };
}

export class Kustomize {
  /** How many times the program was run. */
  builds = 0;
  private readonly program: Program | undefined;
  private readonly limits: Limits;
  private readonly results = new Map<string, Promise<Build>>();
  private readonly onFreeCore = pLimit(availableParallelism());

  constructor({ path = process.env.PATH ?? '', ...limits }: Partial<Limits> & { path?: string } = {}) {
    this.program = findProgram(path);
    this.limits = { ...LIMITS, ...limits };
  }

  get available(): boolean {
    return this.program !== undefined;
  }

  build(tree: Tree, request: BuildRequest): Promise<Build> {
    const inputs = inputsOf(tree, request);
    const result = this.results.get(inputs.fingerprint) ?? this.whenFree(inputs);
    this.results.set(inputs.fingerprint, result);
    return result;
  }

  private async whenFree({ layers }: Inputs): Promise<Build> {
    const [problem] = layers.flatMap((layer) => layer.problems);
    if (problem) return failure(problem.message);
    const { program } = this;
    if (!program) return failure('neither kustomize nor kubectl is on PATH');
    try {
      return { objects: await this.onFreeCore(() => this.run(program, layers)) };
    } catch (error) {
      return failure(withTreePaths(messageOf(error).slice(-4000)));
    }
  }

  private async run(program: Program, layers: Inputs['layers']): Promise<BuiltObject[]> {
    const scratch = mkdtempSync(join(tmpdir(), 'bucket-guard-'));
    try {
      writeLayers(scratch, layers);
      this.builds += 1;
      const output = await runProgram(program, join(scratch, scratchFolder(layers[0].folder)), this.limits);
      return loadAll(output)
        .filter(isRecord)
        .map((object) => ({ object, file: takeOrigin(object, layers[0]) }));
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
}
