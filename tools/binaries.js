// Finds the programs that the tests, the demo and the benchmark run, and installs those that are missing.
import { execFileSync } from 'node:child_process';
import { accessSync, constants, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../.cache/tools', import.meta.url));

const CONDA = {
  etcd: 'etcd=3.4.16',
  'kube-apiserver': 'kubernetes-server=1.34.3',
  'kube-controller-manager': 'kubernetes-server=1.34.3',
  'kube-scheduler': 'kubernetes-server=1.34.3',
  kubectl: 'kubernetes-client=1.34.3',
  garage: 'garage=2.2.0',
  helm: 'kubernetes-helm=3.19.0',
  flux: 'flux=2.8.8',
  kustomize: 'kustomize=5.8.1',
  opa: 'opa=1.17.0',
  node: 'nodejs=24',
  aws: 'awscli=2.36.47',
  actionlint: 'actionlint=1.7.12',
};
// conda-forge's prometheus package leaves promtool out.
const DEBIAN = { promtool: 'prometheus', prometheus: 'prometheus' };

export const CONTROL_PLANE = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'];

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function onPath(name) {
  const folders = [process.env.KUBEBUILDER_ASSETS, ...(process.env.PATH ?? '').split(delimiter)];
  return folders
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

const quietly = (command, args, cwd) =>
  execFileSync(command, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'] });

function fromConda(spec, folder) {
  const conda = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
  if (!conda) throw new Error('none of micromamba, mamba and conda is on PATH');
  quietly(conda, [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    folder,
    '--override-channels',
    '-c',
    'conda-forge',
    spec,
  ]);
}

/** Unpacks the package without installing it, so this needs no root and starts no service. */
function fromDebian(name, folder) {
  mkdirSync(join(folder, 'lists', 'partial'), { recursive: true });
  const apt = ['-qq', '-o', `Dir::State::lists=${join(folder, 'lists')}`, '-o', `Dir::Cache=${folder}`];
  quietly('apt-get', [...apt, 'update']);
  quietly('apt-get', [...apt, 'download', name], folder);
  for (const file of readdirSync(folder).filter((f) => f.endsWith('.deb'))) {
    quietly('dpkg-deb', ['--extract', file, '.'], folder);
  }
}

const failures = new Map();

/** The path of the program, or undefined if it cannot be had. */
export function binary(name) {
  // A kubectl with no API server beside it may be of any version, and so does not count.
  // Nor does the Node on PATH: what is asked for is the image's version.
  const found = name !== 'node' && (name !== 'kubectl' || onPath('kube-apiserver')) && onPath(name);
  if (found) return found;
  const spec = CONDA[name] ?? DEBIAN[name];
  const folder = join(CACHE, spec.replace('=', '-'));
  const complete = join(folder, '.complete');
  if (!existsSync(complete)) {
    if (failures.has(name)) return undefined;
    try {
      console.error(`Installing ${spec} into .cache/tools`);
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(CACHE, { recursive: true });
      (name in CONDA ? fromConda : fromDebian)(spec, folder);
      writeFileSync(complete, '');
    } catch (error) {
      failures.set(name, (String(error.stderr ?? '').trim() || error.message).split('\n').at(-1));
      return undefined;
    }
  }
  return join(folder, name in CONDA ? 'bin' : 'usr/bin', name);
}

/** Instructions for getting those of the programs that cannot be had, or undefined if all can. */
export function whatIsMissing(names) {
  const missing = names.filter((name) => !binary(name));
  if (missing.length === 0) return undefined;
  return (
    `Cannot get ${missing.join(', ')} (${failures.get(missing[0])}). Put them on PATH or in the folder ` +
    'KUBEBUILDER_ASSETS, or install micromamba, mamba or conda so that they can come from conda-forge.'
  );
}
