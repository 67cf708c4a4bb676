apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "bucket-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: enforce.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/validate") | nindent 4 }}
    failurePolicy: {{ (include "bucket-guard.settings" .Values.policy | fromJson).any.anyEnforces | ternary "Fail" "Ignore" }}
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    {{- include "bucket-guard.webhookMatch" (list . "enforce" "cannot-be-undone") | nindent 4 }}
  - name: advise.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/validate") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    {{- include "bucket-guard.webhookMatch" (list . "advise" "worth-a-look") | nindent 4 }}
  - name: volumes-enforce.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/validate") | nindent 4 }}
    failurePolicy: {{ (include "bucket-guard.settings" .Values.policy | fromJson).any.anyEnforces | ternary "Fail" "Ignore" }}
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    {{- include "bucket-guard.webhookMatch" (list . "volumes-enforce" "approves") | nindent 4 }}
  - name: volumes.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/validate") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    {{- include "bucket-guard.webhookMatch" (list . "volumes" "takes-or-confirms") | nindent 4 }}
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
    {{- include "bucket-guard.webhookMatch" (list . "repair" "needs-repair") | nindent 4 }}
  - name: volumes-repair.bucket-guard.internal
    {{- include "bucket-guard.webhookClient" (list . "/mutate") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    {{- include "bucket-guard.webhookMatch" (list . "volumes-repair" "needs-a-stamp") | nindent 4 }}
