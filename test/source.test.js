// What docs/architecture.md promises of the source, and the linter cannot see in one file.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { ROOT } from './support/processes.js';

const SOURCES = new Map(
  readdirSync(join(ROOT, 'src'), { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [file, readFileSync(join(ROOT, 'src', file), 'utf8')]),
);

/** The types in model/ describe one another, as an object has a type that reads objects. They leave no code. */
const importsOf = (file) =>
  [...SOURCES.get(file).matchAll(/(?:^(?:import|export) (type )?[^;]*? from |import\()'(\.[^']+)\.js'/gm)]
    .filter(([, typesOnly]) => !(typesOnly && file.startsWith('model')))
    .map(([, , path]) => join(dirname(file), `${path}.ts`));

t.test('no file imports itself through others', async (t) => {
  const [circles, done] = [[], new Set()];
  const visit = (file, trail) => {
    if (trail.includes(file)) circles.push(trail.slice(trail.indexOf(file)).join(' > '));
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
    done.add(file);
  };
  visit(join('cli', 'main.ts'), []);
  t.ok(done.size > SOURCES.size * 0.9, 'the walk reaches the source');
  t.same(circles, []);
});

t.test('each type name has one meaning', async (t) => {
  const declared = [...SOURCES].flatMap(([file, text]) =>
    [...text.matchAll(/^(?:export )?(?:abstract )?(?:type|interface|class) (\w+)/gm)].map(([, name]) => ({
      name,
      file,
    })),
  );
  const repeated = declared.filter(({ name, file }) =>
    declared.some((other) => other.name === name && other.file !== file),
  );
  t.same(repeated.map(({ name, file }) => `${name} in ${file}`).sort(), []);
});
