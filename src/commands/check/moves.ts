// Guessed entry points may be parts of one cluster, so an object that one loses and another gains has moved.
import type { Manifest } from '../../gitops/files/manifest.js';
import type { Given } from '../../gitops/pipeline/comparison.js';
import type { Report } from './report.js';
import type { Reader, Share } from './shares.js';

const SAFELY =
  'First merge deletionPolicy: Retain, or a mark that turns pruning off for it, and let that be applied. Then move it.';

export function followMoves(shares: Share[], reader: Reader, report: Report): void {
  const gains = new Map<string, Manifest>(
    shares.flatMap(({ base, head }) => [...head].filter(([key]) => !base.has(key))),
  );
  for (const share of shares) {
    for (const [key, manifest] of share.base) {
      const gained = share.head.has(key) || manifest.delivery?.spared ? undefined : gains.get(key);
      const [from, to] = [reader.origins.get(manifest), gained && reader.origins.get(gained)];
      if (!gained || !from || !to) continue;
      share.head.set(key, gained);
      if (isOneSet(share, from, to) && report.isWanted([to.item.written.file])) continue;
      const why = `It passes from ${from.stage.applier.label} to ${to.stage.applier.label}, and is deleted unless one cluster gets both and the new owner applies first.`;
      manifest.delivery = { ...manifest.delivery, race: { why, safely: SAFELY } };
    }
  }
}

/** A folder was renamed, or plain manifests were rearranged, and nothing says that two appliers are at work. */
function isOneSet({ comparison }: Share, from: Given, to: Given): boolean {
  const appliers = [from.stage.applier, to.stage.applier];
  return (
    appliers.every(({ tool }) => tool.name === 'unknown') &&
    (!comparison.entry.head || appliers.some(({ files }) => files))
  );
}
