// Telling an unrendered template that may hold a bucket from one that cannot.
import { hasAction } from '../../../gitops/files/documents.js';
import { splitDocuments } from '../../../gitops/files/traits.js';

const LITERAL_KIND = /^kind: *["']?([A-Za-z0-9]+)["']? *(#.*)?$/m;
// A line that only steers the template, where any other action at the margin may write whole documents.
const CONTROL = /^(\{\{-? *(if|else|end|range|with|\/\*|\$\w+ *:?=)|\{%-? *(if|el|end|for|set)|#|\s*$)/;

/** The first line whose action may write an object of any kind, if there is one. */
export function lineThatMayWriteAnything(text: string): number | undefined {
  if (!hasAction(text)) return undefined;
  let linesAbove = 0;
  for (const document of splitDocuments(text)) {
    const isOpen = LITERAL_KIND.exec(document)?.[1]?.endsWith('List') ?? true;
    const lines = document.split('\n');
    const index = lines.findIndex((written) => {
      const line = isOpen ? written.replace(/^[ \t-]*(kind: *["']?)?/, '') : written;
      return !CONTROL.test(line) && /^\{[{%]/.test(line) && (isOpen || !/indent +[1-9]/.test(line));
    });
    if (index >= 0) return linesAbove + index + 1;
    linesAbove += lines.length - 1;
  }
  return undefined;
}
