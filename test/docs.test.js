import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { REASONS } from '../dist/policy/finding.js';
import { Metrics } from '../dist/server/metrics.js';
import { ROOT } from './support/processes.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true })
    .filter((f) => f.endsWith('.md'))
    .map((f) => `docs/${f}`),
];
const anchorsIn = (path) =>
  [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

t.test('every reason has an anchor, and every metric a row', async (t) => {
  t.same(
    REASONS.filter((reason) => !anchorsIn('docs/rules.md').includes(reason.toLowerCase())),
    [],
  );
  const names = new Metrics().registry
    .getMetricsAsArray()
    .map(({ name }) => name.replace('bucket_guard_', ''));
  t.same(
    names.filter((name) => !read('docs/observability.md').includes(`| \`${name}\``)),
    [],
  );
});

t.test('every link leads somewhere', async (t) => {
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => {
        const target = file === '' ? page : join(dirname(page), file);
        return !existsSync(join(ROOT, target)) || (anchor !== '' && !anchorsIn(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  t.same(broken, []);
});
