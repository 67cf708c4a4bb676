// A ResourceSet of Flux Operator, which renders its templates once for each input.
import { isRecord, listAt, recordAt, textAt } from '../../model/json.js';
import { showName } from '../../text/printable.js';
import { toYaml } from '../files/yaml.js';
import { runTemplates, withWords } from '../renderers/go-templates.js';
import type { Programs } from '../renderers/programs.js';
import { NO_FILES, objectsInOutput, type Rendering } from '../renderers/recipe.js';
import { fieldsOtherThan, namespaceOf, type Declaration, type Source } from './source.js';

const KNOWN = 'inputs resources resourcesTemplate commonMetadata dependsOn serviceAccountName wait';

/** Its actions stand between << and >>, and any braces in it are text. */
function forHelm(template: string): string {
  const braced = template.replace(/<<(.*?)>>|\{\{/g, (_, action?: string) => `{{${action ?? '"{{"'}}}`);
  return withWords(braced, { inputs: '$.inputs' });
}

export function resourceSet({ object, file }: Declaration): Source {
  const spec = recordAt(object, 'spec');
  const text = [...listAt(spec, 'resources').map(toYaml), textAt(spec, 'resourcesTemplate')].join('\n---\n');
  const render = async (programs: Programs): Promise<Rendering> => {
    const field = ['inputsFrom', 'inputStrategy'].find((name) => name in spec);
    if (field) throw new Error(`only its operator can work out spec.${showName(field)}`);
    const provider = { name: textAt(object, 'metadata', 'name'), namespace: namespaceOf(object) };
    const inputs = listAt(spec, 'inputs').filter(isRecord);
    const scopes = (inputs.length > 0 ? inputs : [{}]).map((input) => ({ inputs: { ...input, provider } }));
    const texts = text.includes('<<') ? await runTemplates(programs, [forHelm(text)], scopes) : [[text]];
    return { objects: objectsInOutput(texts.flat().join('\n---\n'), () => file) };
  };
  return {
    tool: 'generator',
    recipe: { ...NO_FILES, settings: [], inline: text, isTemplated: true, render },
    paths: [],
    commonMetadata: recordAt(spec, 'commonMetadata'),
    unmodelled: fieldsOtherThan(KNOWN, spec),
    prunes: true,
    cascades: true,
  };
}
