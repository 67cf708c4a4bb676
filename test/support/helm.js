// Helm against the test control plane, where no Service has endpoints.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHART } from '../../tools/chart.js';
import { scratch } from './processes.js';

/** A copy of the chart with the usual two changes: the Service points at localhost, and the port. */
export function chartOnLoopback(port) {
  const chart = join(scratch(), 'chart');
  cpSync(CHART, chart, { recursive: true });
  const edit = (file, from, to) => {
    const path = join(chart, 'templates', file);
    writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  };
  edit('service.yaml', '\nspec:\n', '\nspec:\n  type: ExternalName\n  externalName: localhost\n');
  edit('_helpers.tpl', 'port: 443', `port: ${port}`);
  return chart;
}
