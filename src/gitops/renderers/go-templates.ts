// Go templates outside any chart, as ApplicationSets and ResourceSets have them. Helm has the same engine and functions.
import { listAt, type Json } from '../../model/json.js';
import { toJson, valuesIn } from '../files/yaml.js';
import { scratchFolder } from '../trees/scratch.js';
import type { Programs } from './programs.js';

// The functions that those controllers add. As `include "name"`, each works before its argument and in a pipe.
const ADDED = `
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}{{ regexReplaceAll "[^a-z0-9_]+" (lower .) "-" | trimAll "-" }}{{ end }}
{{- define "bool" }}{{ eq (toString .) "true" }}{{ end }}`;

const RUN = `
{{- $results := list }}
{{- range $scope := .Values.scopes }}
{{- $texts := list }}
{{- range $.Values.templates }}{{ $texts = append $texts (tpl . $scope) }}{{ end }}
{{- $results = append $results $texts }}
{{- end }}
results: {{ toJson $results }}`;

/** Rewrites the words in a template's actions that are no part of a string, a field or a variable. */
export function withWords(text: string, words: Record<string, string>): string {
  return text.replace(/\{\{.*?\}\}/gs, (action) =>
    action.replace(
      /"(?:\\.|[^"\\])*"|`[^`]*`|[.$]?\w+/g,
      (word) => (Object.hasOwn(words, word) && words[word]) || word,
    ),
  );
}

const INCLUDED = Object.fromEntries(
  ['normalize', 'slugify', 'bool'].map((name) => [name, `include "${name}"`]),
);

/** For each scope, what each template comes to. */
export async function runTemplates(
  programs: Programs,
  templates: string[],
  scopes: Json[],
): Promise<string[][]> {
  if (templates.length === 0 || scopes.length === 0) return scopes.map(() => []);
  const values = toJson({ templates: templates.map((text) => withWords(text, INCLUDED)), scopes });
  const chart = {
    'Chart.yaml': '{apiVersion: v2, name: template, version: 1.0.0}',
    'templates/run': ADDED + RUN,
  };
  const prepare = (): string => scratchFolder(new Map([...Object.entries(chart), ['values.yaml', values]]));
  const output = await programs.once(values, () => programs.run('helm', ['run', '.'], prepare));
  return listAt(valuesIn(output)?.[0], 'results') as string[][];
}
