// Writes manifests/install.yaml. test/manifests/chart.test.js fails when it is stale.
import { writeFileSync } from 'node:fs';
import { whatIsMissing } from './binaries.js';
import { INSTALL_YAML, renderInstallYaml } from './chart.js';

const missing = whatIsMissing(['helm']);
if (missing) {
  console.error(missing);
  process.exit(1);
}
writeFileSync(INSTALL_YAML, renderInstallYaml());
