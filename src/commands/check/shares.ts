// From what an entry point gives to the manifests of each cluster.
import { InputError } from '../../config/text-file.js';
import { addManifest } from '../../gitops/files/manifest-set.js';
import { identityOf, manifestOf, type Delivery, type Manifest } from '../../gitops/files/manifest.js';
import type { Comparison, Given } from '../../gitops/pipeline/comparison.js';
import { typeOf } from '../../gitops/pipeline/kinds.js';
import type { Removal } from '../../gitops/pipeline/removal.js';
import { located } from '../../gitops/pipeline/render.js';
import type { Item } from '../../gitops/pipeline/side.js';
import { textAt } from '../../model/json.js';
import { routeOf, type Report } from './report.js';

export type Manifests = Map<string, Manifest>;

/** What one entry point gives one cluster. */
export interface Share {
  comparison: Comparison;
  destination: string;
  base: Manifests;
  head: Manifests;
}

export class Reader {
  /** Where each manifest came from. */
  readonly origins = new Map<Manifest, Given>();

  constructor(private readonly report: Report) {}

  /** Only a fault at head, in a file that was asked about, stops the check. */
  add(into: Manifests, given: Given & { removal?: Removal }, side: 'base' | 'head'): void {
    try {
      const found = this.read(given.item);
      if (!found) return;
      found.delivery = deliveryOf(given, side);
      this.origins.set(found, given);
      const earlier = into.get(identityOf(found));
      if (!earlier || this.origins.get(earlier)?.stage === given.stage) addManifest(into, found);
      else if (given.removal && earlier.delivery?.spared) into.set(identityOf(found), found);
    } catch (error) {
      const isWanted = side === 'head' && this.report.isWanted(routeOf(given.stage, given.item.written.file));
      if (isWanted || !(error instanceof InputError)) throw error;
    }
  }

  routeTo(manifest: Manifest | undefined): string[] {
    const given = manifest && this.origins.get(manifest);
    return given ? routeOf(given.stage, given.item.written.file) : [];
  }

  private read({ object, written, survey }: Item): Manifest | undefined {
    // A bucket whose kind or group is misspelt is a fault.
    const isOfConcern = written.parsed ?? typeOf(object) ?? /bucket/i.test(textAt(object, 'kind'));
    if (!isOfConcern || survey.tree.isExcluded(written.file)) return undefined;
    const found = manifestOf(located(object, written, survey), this.report.show(written.file, survey), '');
    // Flux has no default namespace: an object with none never applies.
    return found?.type.namespaced && found.namespace === '' ? undefined : found;
  }
}

function deliveryOf(
  { stage: { applier }, removal }: Given & { removal?: Removal },
  side: 'base' | 'head',
): Delivery {
  if (side === 'base')
    return { spared: !removal, step: applier.files ? undefined : removal?.step, race: removal?.race };
  return {
    forcedBy: applier.forces ? applier.label : undefined,
    recreatedBy: applier.recreates ? applier.label : undefined,
  };
}

export function sharesOf(comparison: Comparison, reader: Reader): Share[] {
  const shares = new Map<string, Share>();
  for (const [side, all] of [
    ['base', comparison.before],
    ['head', comparison.after],
  ] as const) {
    for (const given of all) {
      const { destination } = given.stage.applier;
      const share: Share = shares.get(destination) ?? {
        comparison,
        destination,
        base: new Map(),
        head: new Map(),
      };
      shares.set(destination, share);
      reader.add(share[side], given, side);
    }
  }
  return [...shares.values()];
}
