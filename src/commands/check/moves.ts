// Guessed entry points may be parts of one cluster, so an object that one loses and another gains has moved.
import type { Manifest } from './input/manifest.js';
import type { Given } from '../../gitops/pipeline/stage.js';
import type { FindingsReport } from './report.js';
import type { ManifestReader, Share } from './shares.js';

const SAFELY =
  'First merge deletionPolicy: Retain, or a mark that turns pruning off for it, and let that be applied. Then move it.';

export function followMoves(all: Share[], reader: ManifestReader, report: FindingsReport): void {
  const shares = all.filter(({ comparison }) => comparison.entry.guessed);
  const gains = new Map<string, Manifest>(
    shares.flatMap(({ base, head }) => [...head].filter(([key]) => !base.has(key))),
  );
  for (const share of shares) {
    for (const [key, manifest] of share.base) {
      const gained = share.head.has(key) || manifest.delivery?.spared ? undefined : gains.get(key);
      const [from, to] = [reader.origins.get(manifest), gained && reader.origins.get(gained)];
      if (!gained || !from || !to) continue;
      share.head.set(key, gained);
      if (isOneSet(share, from, to) && report.isWanted([to.rendered.file])) continue;
      const why = `It passes from ${from.stage.label} to ${to.stage.label}, and is deleted unless one cluster gets both and the new owner applies first.`;
      manifest.delivery = { ...manifest.delivery, race: { why, safely: SAFELY } };
    }
  }
}

/** A folder was renamed, or plain manifests were rearranged, and nothing says that two sources are at work. */
function isOneSet({ comparison }: Share, from: Given, to: Given): boolean {
  const stages = [from.stage, to.stage];
  return (
    stages.every(({ source }) => source.tool === 'unknown') &&
    (!comparison.entry.head || stages.some(({ isPlain }) => isPlain))
  );
}
