// What is kept of an ObjectBucket so that its data can get a claim again.
import { at, type Json } from '../../model/json.js';
import type { Bucket } from '../../model/objects.js';
import { apiVersionOf } from '../../model/resource-type.js';
import { PROVISIONER_LABEL } from './provisioners.js';

/** Only a provisioner makes an ObjectBucket, so this is never created. The class and the claim are worked out from it. */
export function adoptionOf(bucket: Bucket, object: Json): Json {
  return {
    apiVersion: apiVersionOf(bucket.type),
    kind: bucket.type.kind,
    metadata: { name: bucket.name, labels: { [PROVISIONER_LABEL]: bucket.driver } },
    spec: {
      storageClassName: bucket.storageClass?.name,
      reclaimPolicy: 'Retain',
      claimRef: bucket.claim && { namespace: bucket.claim.namespace, name: bucket.claim.name },
      endpoint: { bucketName: bucket.bucketId },
      additionalState: at(object, 'spec', 'additionalState'),
    },
  };
}
