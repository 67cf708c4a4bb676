import { readFileSync } from 'node:fs';
import t from 'tap';
import { parseAllDocuments } from 'yaml';
import { INSTALL_YAML } from '../../tools/chart.js';

t.test("the default policy's matchConditions are short enough to audit", async (t) => {
  const text = parseAllDocuments(readFileSync(INSTALL_YAML, 'utf8'))
    .flatMap((document) => document.toJS()?.webhooks ?? [])
    .flatMap(({ matchConditions }) => matchConditions.map(({ expression }) => expression))
    .join('');
  t.match(text, /PolicyLocked/);
  t.ok(text.length <= 15 * 1024, `they take ${text.length} bytes`);
  t.notMatch(text, /(\|\||&&) (true|false)\b/);
});
