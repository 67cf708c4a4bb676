// Gets every program that the tests use before they start, so that parallel tests do not race to install.
import { CONTROL_PLANE, whatIsMissing } from './binaries.js';

const missing = whatIsMissing([
  ...CONTROL_PLANE,
  'garage',
  'helm',
  'flux',
  'kustomize',
  'promtool',
  'actionlint',
  'aws',
]);
if (missing) {
  const strict = process.env.CI === 'true';
  console.error(
    `\n*** ${strict ? 'Under CI=true no test may be skipped.' : 'SOME TESTS WILL BE SKIPPED.'}\n*** ${missing}\n`,
  );
  process.exitCode = strict ? 1 : 0;
}
