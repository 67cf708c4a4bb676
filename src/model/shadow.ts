// A shadow is the GarageBucket that the operator keeps for a COSI Bucket.
import { createHash } from 'node:crypto';
import { textAt, type Json } from './json.js';

const SHADOW_LABEL = 'garage.rajsingh.info/cosi-managed';
const OWNER_ANNOTATION = 'garage.rajsingh.info/cosi-reservation-owner';

export const SHADOW_SELECTOR = `${SHADOW_LABEL}=true`;

export function shadowName(bucketName: string): string {
  return `cosi-${createHash('sha256').update(bucketName).digest('hex').slice(0, 16)}`;
}

/** The name of the COSI Bucket, if the label, the annotation and the name all mark a shadow. */
export function shadowOwner(object: Json): string | undefined {
  if (textAt(object, 'metadata', 'labels', SHADOW_LABEL) !== 'true') return undefined;
  const owner = textAt(object, 'metadata', 'annotations', OWNER_ANNOTATION);
  // No Bucket can have any other name, so such an owner could never be found to be gone.
  return /^[a-z0-9][a-z0-9.-]{0,252}$/.test(owner) && textAt(object, 'metadata', 'name') === shadowName(owner)
    ? owner
    : undefined;
}
