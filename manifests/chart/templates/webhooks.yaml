{{- $conditions := include "bucket-guard.conditions" . | fromJson -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "bucket-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: enforce.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/validate") | nindent 4 }}
    failurePolicy: {{ eq .Values.policy.mode "enforce" | ternary "Fail" "Ignore" }}
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    rules:
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE]
        resources: [garagebuckets, garagebuckets/status]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE]
        resources: [buckets, buckets/status, bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [DELETE]
        resources: [bucketclaims]
        scope: '*'
    matchConditions:
      - name: cannot-be-undone
        expression: |-
          {{- $conditions.closed | nindent 10 }}
  - name: advise.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/validate") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 10
    rules:
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [CREATE, UPDATE, DELETE]
        resources: [garagebuckets]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE]
        resources: [garageclusters]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE]
        resources: [buckets, bucketaccesses, bucketclaims]
        scope: '*'
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces]
        scope: '*'
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [namespaces/finalize]
        scope: '*'
      # Unlike any other status, a CRD's can change its finalizers.
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [customresourcedefinitions, customresourcedefinitions/status]
        scope: '*'
    matchConditions:
      - name: worth-a-look
        expression: |-
          {{- $conditions.open | nindent 10 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "bucket-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: repair.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/mutate") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    rules:
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [CREATE, UPDATE]
        resources: [garagebuckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [CREATE, UPDATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE]
        resources: [bucketaccesses]
        scope: '*'
    matchConditions:
      - name: needs-repair
        expression: |-
          {{- $conditions.mutate | nindent 10 }}
