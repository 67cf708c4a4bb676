apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: historyentries.bucket-guard.internal
  labels:
    # Not the guard's own name, so that a selector can delete the guard and spare its records.
    app.kubernetes.io/part-of: bucket-guard
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: bucket-guard.internal
  # An entry has to outlive the namespace that it is about.
  scope: Cluster
  names:
    kind: HistoryEntry
    listKind: HistoryEntryList
    plural: historyentries
    singular: historyentry
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Action, type: string, jsonPath: .spec.action }
        - { name: Kind, type: string, jsonPath: .spec.object.kind }
        - { name: Namespace, type: string, jsonPath: .spec.object.namespace }
        - { name: Object, type: string, jsonPath: .spec.object.name }
        - { name: By, type: string, jsonPath: .spec.by }
        - { name: Outcome, type: string, jsonPath: .spec.outcome }
        - { name: Age, type: date, jsonPath: .spec.time }
      schema:
        openAPIV3Schema:
          description: One thing that was done to a bucket, a key or their storage.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [time, action, object]
              # A later release may add fields, and a rollback must not drop them.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                time: { description: When it was done., type: string, format: date-time }
                action:
                  description: Deleted, Approved, Unprotected, Retained, Forced or Edited.
                  type: string
                object:
                  description: What it was done to.
                  type: object
                  required: [apiVersion, kind, name, uid]
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    apiVersion: { type: string }
                    kind: { type: string }
                    namespace: { type: string }
                    name: { type: string }
                    uid: { type: string }
                claim:
                  description: The claim that the bucket was bound to.
                  type: object
                  properties:
                    namespace: { type: string }
                    name: { type: string }
                bucketId: { description: The bucket in the storage., type: string }
                keyId: { description: The key in the storage., type: string }
                by: { description: 'Who asked, if known. In a cascade, who deleted its root.', type: string }
                askedAt: { description: When they asked., type: string, format: date-time }
                via:
                  description: The root of the cascade.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    kind: { type: string }
                    namespace: { type: string }
                    name: { type: string }
                    uid: { type: string }
                approvedBy: { description: Whose approval was live at the time., type: string }
                why: { description: The reason in the approval or the force., type: string }
                outcome:
                  description: Of a delete. Pending, Destroyed, Unknown, or the cause of its Leftover.
                  type: string
---
# Bound to nobody. Bind it to those who may run `history`. It shows every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-history
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
rules:
  - apiGroups: [bucket-guard.internal]
    resources: [historyentries, leftovers]
    verbs: [get, list]
