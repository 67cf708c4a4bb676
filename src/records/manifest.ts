// The manifest that re-adopts a bucket, cut to a size that the server can hold for every bucket.
import { clipped } from '../inventory/bounded.js';
import { recordAt, type Json } from '../model/json.js';
import { PROTECT_LABEL } from '../model/names.js';
import { bucketIdOf, type Bucket } from '../model/objects.js';

/** In bytes: for a manifest that is about to be written, for one in a long queue, and for one that is only held in case. */
export const MANIFEST_ROOM = { written: 32_768, queued: 4096, held: 2048 };

export interface KeptManifest {
  /** Thousands may be held, and text is the smallest form. */
  json: string;
  /** The paths of what did not fit. */
  omitted?: string[];
}

// What matters most comes first.
const SECTIONS = [['spec'], ['metadata', 'labels'], ['metadata', 'annotations']];
const NAMED = 5;

/** `stored` is {} if the object is known only by its facts. `record` is its controller's record of it. */
export function keptManifest(
  bucket: Bucket,
  stored: Json,
  record: Bucket | undefined,
  room: number,
): KeptManifest | undefined {
  if (bucketIdOf(bucket) === '') return undefined;
  const whole = bucket.type.adoption(bucket, stored, record);
  const json = JSON.stringify(whole);
  if (Buffer.byteLength(json) <= room) return { json };

  // What the facts alone give is enough to re-adopt it. The rest is added while there is room, smallest first.
  const least = bucket.type.adoption(bucket, {}, record);
  const manifest = { ...least, metadata: { ...recordAt(least, 'metadata'), labels: {}, annotations: {} } };
  let left = room - sizeOf(manifest);
  const omitted: string[] = [];
  for (const path of SECTIONS) {
    const [section, unfit] = [recordAt(manifest, ...path), [] as string[]];
    const fields = Object.entries(recordAt(whole, ...path))
      .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(section[key]))
      .map(([key, value]) => ({ key, value, size: sizeOf([key, value]) }))
      .sort((a, b) => a.size - b.size);
    for (const { key, value, size } of fields) {
      if (size > left && key !== PROTECT_LABEL) unfit.push(key);
      else [section[key], left] = [value, left - size];
    }
    const more = unfit.length > NAMED ? [`* (${unfit.length - NAMED} more)`] : [];
    omitted.push(...[...unfit.slice(0, NAMED), ...more].map((key) => [...path, clipped(key, 100)].join('.')));
  }
  return { json: JSON.stringify(manifest), omitted: omitted.length > 0 ? omitted : undefined };
}

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
