// Finds kustomize and helm, and runs them within limits of time, memory and output.
import { execFile, type ExecFileException } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { availableParallelism, devNull } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import pLimit from 'p-limit';
import { FILE_LIMIT } from '../files/file.js';
import { memo } from '../memo.js';
import { scratchFolder } from '../trees/scratch.js';

const LIMITS = { seconds: 60, memoryMiB: 1024, outputMiB: (2 * FILE_LIMIT) / 2 ** 20 };
const COMMANDS = { kustomize: { kustomize: 'build', kubectl: 'kustomize' }, helm: { helm: 'template' } };
const ABSENT = {
  kustomize: 'neither kustomize nor kubectl is on PATH. Install one of them',
  helm: 'helm is not on PATH. Install it',
};

type Renderer = keyof typeof COMMANDS;

/** No commit is at fault, so no earlier one is tried. */
export class MissingProgram extends Error {}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export class Programs {
  // A relative folder on PATH would let the repository supply the program.
  private readonly folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  readonly once = memo();
  private readonly whenFree = pLimit(availableParallelism());
  private readonly limits: typeof LIMITS;

  constructor(limits: Partial<typeof LIMITS> = {}) {
    this.limits = { ...LIMITS, ...limits };
  }

  commandOf(renderer: Renderer): string[] | undefined {
    const suffix = process.platform === 'win32' ? '.exe' : '';
    const candidates = Object.entries(COMMANDS[renderer]).flatMap(([name, verb]) =>
      this.folders.map((folder) => [join(folder, name + suffix), verb]),
    );
    return this.once(renderer, () => candidates.find(([path = '']) => isProgram(path)));
  }

  /** Resolves to the output. `prepare` writes the inputs once a core is free, and gives the folder to run in. */
  async run(renderer: Renderer, args: string[], prepare: () => string): Promise<string> {
    const command = this.commandOf(renderer);
    if (!command) throw new MissingProgram(ABSENT[renderer]);
    const { seconds, memoryMiB, outputMiB } = this.limits;
    // Go reserves far more address space than it uses, so the limit is on data. Only Linux enforces it.
    const limited = ['/bin/sh', '-c', `ulimit -d ${memoryMiB * 1024} 2>/dev/null; exec "$@"`, 'sh'];
    const [file = '', ...rest] = [...(process.platform === 'win32' ? [] : limited), ...command, ...args];
    const bounds = {
      timeout: seconds * 1000,
      maxBuffer: outputMiB * 2 ** 20,
      killSignal: 'SIGKILL' as const,
    };
    const start = (resolve: (output: string) => void, reject: (error: Error) => void): void => {
      execFile(file, rest, { ...bounds, cwd: prepare(), env: this.environment() }, (error, output, said) => {
        if (error) reject(new Error(this.complaint(renderer, error, said)));
        else resolve(output);
      }).stdin?.end();
    };
    return this.whenFree(() => new Promise(start));
  }

  private complaint(renderer: Renderer, { code, killed, signal }: ExecFileException, said: string): string {
    const { seconds, memoryMiB, outputMiB } = this.limits;
    if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
      return `${renderer} wrote more than the limit of ${outputMiB} MiB`;
    if (killed) return `${renderer} took longer than the limit of ${seconds} s`;
    if (/^(fatal error|runtime).*(out of memory|cannot allocate|pthread_create)/m.test(said))
      return `${renderer} needs more than the limit of ${memoryMiB} MiB of memory`;
    const cause = said.replace(/^(# Warning|Use --debug|\w+\.go:\d+: ).*/gm, '').trim();
    return cause.replace(/^error: /i, '').slice(-4000) || `${renderer} ended with ${String(code ?? signal)}`;
  }

  /** Only what a version manager's shim needs, because older generators copy variables into their output. */
  private environment(): NodeJS.ProcessEnv {
    const kept = Object.entries(process.env).filter(([name]) =>
      /^(HOME$|SystemRoot$|(XDG|ASDF|MISE|AQUA)_(?!.*TOKEN))/.test(name),
    );
    const empty = this.once('empty', scratchFolder);
    return {
      ...Object.fromEntries(kept),
      ...{ HELM_CONFIG_HOME: empty, HELM_CACHE_HOME: empty, HELM_DATA_HOME: empty },
      PATH: this.folders.join(delimiter),
      GIT_ALLOW_PROTOCOL: 'none',
      KUBECONFIG: devNull,
      // A kuberc can switch flags on.
      KUBERC: 'off',
      // A run is over so soon that most collections of its garbage are wasted, unless it nears the limit.
      GOGC: '400',
      GOMEMLIMIT: `${this.limits.memoryMiB / 2}MiB`,
    };
  }
}
