// Which stored bucket an ID means.
import { bucketIdOf, type Bucket } from './objects.js';
import type { ResourceType } from './resource-type.js';

/** An ID may be just a name, which two kinds of storage can share. */
export function bucketKey(id: string, type: ResourceType | undefined, driver = ''): string {
  return `${type?.role === 'bucket' ? type.storageOf(driver) : ''}\n${id}`;
}

export const bucketKeyOf = (bucket: Bucket): string =>
  bucketKey(bucketIdOf(bucket), bucket.type, bucket.driver);
