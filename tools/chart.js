// Renders the Helm chart.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { binary } from './binaries.js';

export const CHART = fileURLToPath(new URL('../manifests/chart', import.meta.url));
export const GENERATED = `${CHART}/templates/_generated.tpl`;
export const INSTALL_YAML = fileURLToPath(new URL('../manifests/install.yaml', import.meta.url));

export function renderChart(values = {}, namespace = 'bucket-guard', chart = CHART) {
  const args = ['template', 'bucket-guard', chart, '-n', namespace, '--kube-version=1.30.0', '--values=-'];
  return execFileSync(binary('helm'), args, {
    input: JSON.stringify(values),
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

const HEAD = `# Rendered from manifests/chart by \`npm run render\`. Edit the chart, not this file.
apiVersion: v1
kind: Namespace
metadata:
  name: bucket-guard
  labels:
    pod-security.kubernetes.io/enforce: restricted`;

export function renderInstallYaml() {
  const documents = renderChart()
    .split(/^---\n# Source: .*\n/m)
    .map((document) => document.trim())
    .filter(Boolean);
  return `${[HEAD, ...documents].join('\n---\n')}\n`;
}
