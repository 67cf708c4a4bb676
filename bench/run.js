// `npm run bench [-- SECTION...]`. docs/performance.md has the method and the current figures.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { binary, CONTROL_PLANE, whatIsMissing } from '../tools/binaries.js';
import { abuse } from './abuse.js';
import { check } from './check.js';
import { denials, memory } from './denials.js';
import { image } from './image.js';
import { SCALE } from './measure.js';
import { records } from './records.js';
import { RELEASED_COMMIT, whyNoReleased } from './released.js';
import { scale } from './scale.js';
import { throughApi } from './through-api.js';

const SECTIONS = { image, denials, memory, api: throughApi, scale, records, check, abuse };
const COMPARING = ['image', 'denials', 'api', 'scale'];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);

const problem =
  (process.platform !== 'linux' && 'The benchmark reads /proc, and so needs Linux.') ||
  (!(SCALE >= 0.01) &&
    'BENCH_SCALE must be a number of at least 0.01, such as 0.1 for a tenth of the size.') ||
  (chosen.some((name) => !(name in SECTIONS)) && `The sections are ${Object.keys(SECTIONS).join(', ')}.`) ||
  (chosen.some((name) => COMPARING.includes(name)) && whyNoReleased()) ||
  whatIsMissing([...CONTROL_PLANE, 'helm', 'opa', 'node']);
if (problem) {
  console.error(problem);
  process.exit(1);
}

const serverNode = execFileSync(binary('node'), ['--version']).toString().trim();
console.log(
  `Servers on Node ${serverNode}, commands on ${process.version}, on ${cpus().length} x ${cpus()[0].model}. "Released" is commit ${RELEASED_COMMIT}.`,
);
for (const name of chosen) {
  console.log();
  const started = performance.now();
  await SECTIONS[name]();
  console.log(`  (${name} took ${Math.round((performance.now() - started) / 1000)} s)`);
}
