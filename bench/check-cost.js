// What a command costs together with the programs that it starts. CPU time holds up on a busy machine.
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { run, scratchFile } from '../test/support/processes.js';
import { folderOf } from '../test/support/trees.js';
import { binary } from '../tools/binaries.js';

const PEAK = `data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`;
const pathWith = (...folders) => [...folders, process.env.PATH].join(delimiter);

/** `script` is for bash, and gets `args`. */
export async function costOf(script, args, options) {
  const { output, stdout } = await run('bash', ['-c', `${script}\ntimes`, 'bash', ...args], options);
  const ofChildren = [...stdout.matchAll(/(\d+)m(\d+[.,]\d+)s/g)].slice(-2);
  const seconds = ofChildren.map(([, minutes, rest]) => 60 * minutes + Number(rest.replace(',', '.')));
  return { output, cpuMs: 1000 * (seconds[0] + seconds[1]) };
}

export async function checkCost(main, args, { cwd, env } = {}) {
  const PATH = pathWith(...['kustomize', 'helm'].map((name) => dirname(binary(name))));
  const command = [process.execPath, '--import', PEAK, main, 'check', ...args];
  const cost = await costOf('"$@"', command, { cwd, env: env ?? { PATH } });
  return { ...cost, peakMiB: Number(/^peak (\d+)/m.exec(cost.output)[1]) / 1024 };
}

/** That program for the front of PATH, writing a line for each run. */
export function counting(program) {
  const log = scratchFile('runs', '');
  const folder = folderOf({ [program]: `#!/bin/sh\necho >> '${log}'\nexec '${binary(program)}' "$@"\n` });
  chmodSync(join(folder, program), 0o755);
  return { env: { PATH: pathWith(folder) }, count: () => readFileSync(log).length };
}
