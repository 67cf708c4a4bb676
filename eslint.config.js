import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

/** The folders of src, lowest first. Each may import only from the lines above its own: see docs/architecture.md. */
const LAYERS = [
  ['model'],
  ['text'],
  ['providers', 'impact'],
  ['config'],
  ['cluster'],
  ['inventory', 'tls'],
  ['policy', 'gitops'],
  ['messages', 'records', 'chart'],
  ['commands', 'server'],
  ['cli'],
];
/** No rule may read a file, or wait for a cluster. */
const BARRED = { policy: ['config', 'cluster', 'tls'] };

function layerRules(folder) {
  const level = LAYERS.findIndex((layer) => layer.includes(folder));
  if (level < 0) throw new Error(`src/${folder} has no place in LAYERS, in eslint.config.js`);
  const barred = [...LAYERS.slice(level).flat(), ...(BARRED[folder] ?? [])].filter(
    (other) => other !== folder,
  );
  const patterns = [
    { regex: `^(\\.\\./)+(${barred.join('|')})/`, message: `src/${folder} may not depend on that layer.` },
    { regex: '^(\\.\\./)+providers/[^/]+/', message: 'Ask the providers through providers/index.js.' },
  ];
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'bundle', '.cache', '.tap'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', 'prefer-const': 'error', complexity: ['error', 15], 'max-depth': ['error', 4] },
  },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  readdirSync(new URL('src', import.meta.url)).map(layerRules),
);
