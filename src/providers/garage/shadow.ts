// A shadow is the GarageBucket that the operator keeps for a COSI Bucket.
import { createHash } from 'node:crypto';
import { and, differs, field, named, or } from '../../model/cel.js';
import { textAt, type Json } from '../../model/json.js';

const LABEL = ['metadata', 'labels', 'garage.rajsingh.info/cosi-managed'];
const OWNER = ['metadata', 'annotations', 'garage.rajsingh.info/cosi-reservation-owner'];

function shadowName(bucketName: string): string {
  return `cosi-${createHash('sha256').update(bucketName).digest('hex').slice(0, 16)}`;
}

/** The name of the COSI Bucket, if the label, the annotation and the name all mark a shadow. */
export function shadowOwner(object: Json): string | undefined {
  if (textAt(object, ...LABEL) !== 'true') return undefined;
  const owner = textAt(object, ...OWNER);
  // No Bucket can have any other name, so such an owner could never be found to be gone.
  return /^[a-z0-9][a-z0-9.-]{0,252}$/.test(owner) && textAt(object, 'metadata', 'name') === shadowName(owner)
    ? owner
    : undefined;
}

const MAY_BE_SHADOW = "oldObject.metadata.name.startsWith('cosi-')";

export const SHADOW_TERMS = {
  mayBe: MAY_BE_SHADOW,
  // CEL has no SHA-256, so the name is only checked for its shape.
  is: named(
    'shadow',
    and(
      `${field('oldObject', ['metadata', 'name'])}.matches('^cosi-[0-9a-f]{16}$')`,
      `${field('oldObject', LABEL)} == 'true'`,
      `${field('oldObject', OWNER)} != ''`,
    ),
  ),
  marksChanged: or(`${field('object', LABEL)} != 'true'`, differs(OWNER)),
};
