// Runs the tests that need no cluster and no installed program. Each file is given to plain node, because
// the loaders of tap's own runner take longer to start than most of these files take to run.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';

const UNIT =
  /^(policy|model|config|text|cluster-client|diagnose|rescue)\/|^check\/(findings|reading)\.|^server\/evidence\.|^audit\/judging\.|^(docs|source)\./;

const files = readdirSync('test', { recursive: true })
  .filter((file) => file.endsWith('.test.js') && UNIT.test(file))
  .map((file) => `test/${file}`)
  // The slowest starts first, so that it does not run alone at the end.
  .sort((a, b) => b.includes('properties') - a.includes('properties'));

async function run(file) {
  try {
    await promisify(execFile)(process.execPath, [file], { maxBuffer: Infinity });
    console.log(`ok      ${file}`);
  } catch ({ stdout = '', message }) {
    process.exitCode = 1;
    const failures = stdout.replace(/^ *(ok \d|1\.\.\d|# Subtest).*\n/gm, '').replace(/\n{3,}/g, '\n');
    console.log(`FAILED  ${file}\n${failures}${message}`);
  }
}

const queue = files.values();
async function work() {
  for (const file of queue) await run(file);
}
await Promise.all(Array.from({ length: availableParallelism() }, work));
console.log(process.exitCode ? '\nSome tests FAILED.\n' : `\nAll ${files.length} files passed.\n`);
