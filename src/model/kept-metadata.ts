// What an object that adopts a bucket takes over from the one that had it.
import { recordAt, type Json } from './json.js';
import { APPROVAL_ANNOTATIONS, FORCE_ANNOTATION, PROTECT_LABEL, WAKE_LABEL } from './names.js';

type KeyTest = (key: string, value: unknown) => boolean;

const LEFT_BEHIND: string[] = [WAKE_LABEL, FORCE_ANNOTATION, ...Object.values(APPROVAL_ANNOTATIONS)];

/** Its finalizers and owners are left behind, and so is whatever allowed its deletion. */
export function keptMetadata(object: Json, isDropped: KeyTest = () => false): Json {
  const own = (map: string): Json | undefined => {
    const entries = Object.entries(recordAt(object, 'metadata', map)).filter(
      ([key, value]) =>
        !LEFT_BEHIND.includes(key) && !isDropped(key, value) && !(key === PROTECT_LABEL && value === 'false'),
    );
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { labels: own('labels'), annotations: own('annotations') };
}

/** The manifest with only its name and its kept metadata. */
export function withKeptMetadata(manifest: Json, isDropped?: KeyTest): Json {
  const { name, namespace } = recordAt(manifest, 'metadata');
  const metadata = Object.entries({ name, namespace, ...keptMetadata(manifest, isDropped) });
  return { ...manifest, metadata: Object.fromEntries(metadata.filter(([, value]) => value !== undefined)) };
}
