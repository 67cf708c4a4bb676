// From what an entry point gives to the manifests of each cluster.
import { InputError } from '../../config/text-file.js';
import { typeOf } from '../../gitops/files/kinds.js';
import { addManifest, identityOf, manifestOf, type Delivery, type Manifest } from './input/manifest.js';
import { hasSyncOption } from '../../gitops/marks.js';
import type { Comparison } from '../../gitops/pipeline/comparison.js';
import type { Removal } from '../../gitops/pipeline/removals.js';
import type { Given } from '../../gitops/pipeline/stage.js';
import { recordAt, textAt } from '../../model/json.js';
import { readObject } from '../../model/read.js';
import { printable } from '../../text/printable.js';
import { linesOf, routeOf, type FindingsReport } from './report.js';

/** What one entry point gives one cluster, by identity. */
export interface Share {
  comparison: Comparison;
  destination: string;
  base: Map<string, Manifest>;
  head: Map<string, Manifest>;
}

export class ManifestReader {
  /** Where each manifest came from. */
  readonly origins = new Map<Manifest, Given>();

  constructor(private readonly report: FindingsReport) {}

  sharesOf(comparison: Comparison): Share[] {
    const shares = new Map<string, Share>();
    const shareOf = ({ stage: { destination } }: Given): Share => {
      if (!shares.has(destination))
        shares.set(destination, { comparison, destination, base: new Map(), head: new Map() });
      return shares.get(destination) as Share;
    };
    for (const given of comparison.before) {
      const fault = this.add(shareOf(given).base, given, removedBy(given));
      const problem = `is removed, and could not be read in the base: ${printable(fault?.problem ?? '')}.`;
      if (fault && given.deletion && typeOf(given.object))
        this.report.addUnchecked({ stage: given.stage, given, problem }, comparison.entry.name);
    }
    const live = new Map(comparison.before.map((given) => [given.identity, given]));
    for (const given of comparison.after) {
      const fault = this.add(shareOf(given).head, given, appliedBy(given, live.get(given.identity)));
      // Only a fault at head, in a file that shows a bucket and was asked about, stops the check.
      if (fault && showsBucket(given) && this.report.isWanted(routeOf(given.stage, given.rendered.file)))
        throw fault;
    }
    return [...shares.values()];
  }

  /** Returns why it cannot be read, if so. */
  add(into: Map<string, Manifest>, given: Given, delivery: Delivery): InputError | undefined {
    try {
      const found = this.read(given);
      if (!found || !(showsBucket(given) || isReadable(found))) return undefined;
      found.delivery = delivery;
      this.origins.set(found, given);
      const earlier = into.get(identityOf(found));
      if (!earlier || this.origins.get(earlier)?.stage === given.stage) addManifest(into, found);
      else if (delivery.spared === false && earlier.delivery?.spared) into.set(identityOf(found), found);
      return undefined;
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
  }

  readonly routeTo = (manifest: Manifest | undefined): string[] => {
    const given = manifest && this.origins.get(manifest);
    return given ? routeOf(given.stage, given.rendered.file) : [];
  };

  private read({ object, rendered, tree }: Given): Manifest | undefined {
    // A bucket whose kind or group is misspelt is a fault.
    const isOfConcern =
      typeOf(object) ??
      (rendered.parsed ? tree.has(rendered.file, 'bucket') : /bucket/i.test(textAt(object, 'kind')));
    if (!isOfConcern || tree.isExcluded(rendered.file)) return undefined;
    const parsed = { ...linesOf(rendered, tree), object };
    const found = manifestOf(parsed, this.report.show(rendered.file, tree), '');
    // Flux has no default namespace: an object with none never applies.
    return found?.type.namespaced && found.namespace === '' ? undefined : found;
  }
}

const showsBucket = ({ rendered, tree }: Given): boolean =>
  !rendered.parsed || tree.has(rendered.file, 'bucket');

function isReadable({ type, object }: Manifest): boolean {
  try {
    if (type.role !== 'class') readObject(type, { ...object, spec: recordAt(object, 'spec') });
    return true;
  } catch {
    return false;
  }
}

function removedBy({ stage, deletion }: Given & { deletion?: Removal }): Delivery {
  return { spared: !deletion, step: stage.isPlain ? undefined : deletion?.step, race: deletion?.race };
}

/** Argo CD takes each option from the Application, the object or the object as it is in the cluster. */
function appliedBy(given: Given, live: Given | undefined): Delivery {
  const { source, label } = given.stage;
  const isMarked = (option: string): boolean =>
    source.tool === 'argo' &&
    [given, live].some((version) => version && hasSyncOption(version.object, option));
  const forces = source.forces === true || isMarked('Force=true');
  const replaces = source.replaces === true || isMarked('Replace=true');
  return { forcedBy: forces ? label : undefined, recreatedBy: forces && replaces ? label : undefined };
}
