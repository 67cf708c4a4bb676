{{/* Names do not follow the release: the server and `doctor` find these objects by the name bucket-guard. */}}
{{- define "bucket-guard.selector" -}}
app.kubernetes.io/name: bucket-guard
{{- end }}

{{- define "bucket-guard.labels" -}}
{{ include "bucket-guard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "bucket-guard.metadata" -}}
name: bucket-guard
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "bucket-guard.labels" . | nindent 2 }}
{{- end }}

{{- define "bucket-guard.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: bucket-guard
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "bucket-guard.webhookMetadata" -}}
name: bucket-guard
labels:
  {{- include "bucket-guard.labels" . | nindent 2 }}
{{- if .Values.certManager.enabled }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/bucket-guard
{{- end }}
{{- end }}

{{/* Takes (list $ PATH). Unless a caBundle is given, whoever issues the certificate sets it, and GitOps sees no drift. */}}
{{- define "bucket-guard.webhookClient" -}}
admissionReviewVersions: [v1]
matchPolicy: Equivalent
clientConfig:
  {{- with include "bucket-guard.caBundle" (first .) }}
  caBundle: {{ quote . }}
  {{- end }}
  service:
    name: bucket-guard
    namespace: {{ (first .).Release.Namespace | quote }}
    port: 443
    path: {{ last . }}
{{- end }}

{{/* Takes (list $ ENTRY CONDITION_NAME). The rules and the expression are in _generated.tpl. */}}
{{- define "bucket-guard.webhookMatch" -}}
{{- $policy := (first .).Values.policy }}
{{- $entry := index . 1 }}
{{- if and (eq $entry "advise") (include "bucket-guard.settings" $policy | fromJson).any.mixedModes }}{{ $entry = "advise.mixed" }}{{ end }}
{{- $expression := include "bucket-guard.condition" (list $policy $entry) }}
{{- if gt (len $expression) 100000 }}
{{- fail "The policy's lists are too long for a matchCondition, which holds 100,000 characters. Use patterns in policy.namespaces." }}
{{- end -}}
rules:
  {{- include (printf "bucket-guard.%s.rules" $entry) . | nindent 2 }}
{{- with include (printf "bucket-guard.%s.labels" $entry) . | fromYaml }}
objectSelector:
  {{- dict "matchLabels" . | toYaml | nindent 2 }}
{{- end }}
matchConditions:
  - name: {{ last . }}
    {{- dict "expression" $expression | toYaml | nindent 4 }}
{{- end }}
