# Not under crds/, which Helm never upgrades and `helm template` leaves out.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: leftovers.bucket-guard.internal
  labels:
    # Not the guard's own name, so that a selector can delete the guard and spare its records.
    app.kubernetes.io/part-of: bucket-guard
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: bucket-guard.internal
  scope: Cluster
  names:
    kind: Leftover
    listKind: LeftoverList
    plural: leftovers
    singular: leftover
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Phase, type: string, jsonPath: .status.phase }
        - { name: Cause, type: string, jsonPath: .spec.cause }
        - { name: Kind, type: string, jsonPath: .spec.object.kind }
        - { name: Namespace, type: string, jsonPath: .spec.object.namespace }
        - { name: Object, type: string, jsonPath: .spec.object.name }
        - { name: Objects, type: integer, jsonPath: .spec.objectCount }
        - { name: Bucket ID, type: string, jsonPath: .spec.bucketId }
        - { name: Key ID, type: string, jsonPath: .spec.keyId }
        - { name: By, type: string, jsonPath: .spec.by, priority: 1 }
        - { name: Deleted by, type: string, jsonPath: .spec.deletedBy, priority: 1 }
        - { name: Why, type: string, jsonPath: .spec.why, priority: 1 }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: Data or a key that may remain in the storage after its object has gone.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [cause, object]
              # A later release may add fields, and a rollback must not drop them.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                cause:
                  description: Forced, Retained, Stripped, Stranded, Rebound or Vanished.
                  type: string
                object:
                  description: The object that has gone.
                  type: object
                  required: [apiVersion, kind, name, uid]
                  properties:
                    apiVersion: { type: string }
                    kind: { type: string }
                    namespace: { type: string }
                    name: { type: string }
                    uid: { type: string }
                bucketId: { description: The bucket to look for in the storage., type: string }
                keyId: { description: The key to look for in the storage., type: string }
                alias: { description: The bucket's name for S3 clients., type: string }
                by: { description: 'Who forced, retained or stripped it, if known.', type: string }
                why: { description: The reason that was given for forcing it., type: string }
                stall: { description: Why its teardown could be forced., type: string }
                deletedBy: { description: 'Who deleted it or the root of its cascade, if known.', type: string }
                releasedAt: { description: When it was seen to have gone., type: string, format: date-time }
                cluster:
                  description: The storage cluster that it was on.
                  type: object
                  properties:
                    namespace: { type: string }
                    name: { type: string }
                driver: { description: Its COSI driver., type: string }
                claim:
                  description: The claim that it was bound to.
                  type: object
                  properties:
                    namespace: { type: string }
                    name: { type: string }
                objectCount: { description: As last reported., type: integer, format: int64 }
                sizeBytes: { description: As last reported., type: integer, format: int64 }
                manifest:
                  description: What re-adopts the bucket.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                omitted:
                  description: The paths of what the manifest had no room for.
                  type: array
                  items: { type: string }
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                phase:
                  description: Released, or Adopted once a live object has the bucket's ID again.
                  type: string
