// A released commit, built from this repository's own history, for running beside today's code.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../test/support/processes.js';
import { binary } from '../tools/binaries.js';

export const RELEASES = { '0.1.0': 'e8ee05c', '0.2.0': '37b3468' };
export const RELEASED_COMMIT = RELEASES['0.2.0'];
const NEEDED = ['src', 'manifests', 'Dockerfile', 'package.json', 'tsconfig.json'];

const rootOf = (commit) => join(ROOT, '.cache', `released-${commit}`);
const mainOf = (root) => join(root, 'dist/cli/main.js');

/** The server in the folder `app`, on the image's Node, with the flags of the checkout's Dockerfile. */
export function imageCommand(root, app = root) {
  const entrypoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(readFileSync(join(root, 'Dockerfile'), 'utf8'))[1]);
  return [binary('node'), ...entrypoint.slice(1, -1), mainOf(app)];
}

/** Why there can be no copy, if so. */
export function whyNoReleased(commit = RELEASED_COMMIT) {
  if (spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: ROOT }).status === 0)
    return undefined;
  return `The benchmark and the upgrade tests run commit ${commit}, which git cannot find here. They need a clone with its history: in a shallow one, run \`git fetch --unshallow\`.`;
}

const archiveOf = (commit, files) =>
  execFileSync('git', ['archive', commit, ...files], { cwd: ROOT, maxBuffer: 2 ** 28 });

/** Renames `made` into place afterwards, so that an interrupted step is never taken for a whole one. */
function prepare(commit, made, files, make) {
  const root = rootOf(commit);
  const target = join(root, made);
  if (existsSync(target)) return;
  mkdirSync(root, { recursive: true });
  const draft = mkdtempSync(join(root, 'draft-'));
  try {
    const input = archiveOf(commit, files);
    for (const folder of [draft, root]) execFileSync('tar', ['-x', '-C', folder], { input });
    make({ cwd: draft, stdio: ['ignore', 'ignore', 'inherit'] });
    if (!existsSync(target)) renameSync(join(draft, made), target);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Builds it on first use, with the packages of its own lock file, as its image has them. */
export function released(commit = RELEASED_COMMIT) {
  const root = rootOf(commit);
  const problem = whyNoReleased(commit);
  if (problem) throw new Error(problem);
  prepare(commit, 'node_modules', ['package.json', 'package-lock.json'], (options) =>
    execFileSync('npm', ['ci', '--ignore-scripts', '--omit=dev'], options),
  );
  prepare(commit, 'dist', NEEDED, (options) =>
    execFileSync(join(ROOT, 'node_modules/.bin/tsc'), ['--noCheck'], options),
  );
  return {
    root,
    main: mainOf(root),
    /** As its image runs it, which is bundled. */
    get command() {
      const bundle = join(root, 'bundle');
      if (!existsSync(bundle)) {
        execFileSync('tar', ['-x', '-C', root], { input: archiveOf(commit, ['tools', 'package-lock.json']) });
        execFileSync(process.execPath, ['tools/bundle.js'], { cwd: root });
      }
      return imageCommand(root, bundle);
    },
  };
}
