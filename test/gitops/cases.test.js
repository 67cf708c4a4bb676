// The small repositories in test/cases, each with its right answer.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { failsStrict } from '../../dist/commands/check/finding.js';
import { check } from '../support/pipelines.js';
import { ROOT } from '../support/processes.js';

const CASES = join(ROOT, 'test/cases');
const expected = JSON.parse(readFileSync(join(CASES, 'expected.json'), 'utf8'));

for (const name of readdirSync(CASES).filter((entry) => entry !== 'expected.json')) {
  const { exit, anyOf, object, why } = expected[name];
  t.test(`${name}: ${why}`, async (t) => {
    const { findings } = await check({
      paths: [join(CASES, name, 'head')],
      base: [join(CASES, name, 'base')],
    });
    t.equal(Number(findings.some(failsStrict)), exit, 'the exit code under --strict', { findings });
    if (!anyOf) return;
    const named = findings.filter((found) => !object || object === `${found.namespace}/${found.name}`);
    t.ok(
      named.some(({ reason }) => anyOf.includes(reason)),
      anyOf.join(' or '),
      { findings },
    );
  });
}
