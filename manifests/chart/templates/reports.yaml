{{- $reports := .Values.reports | default dict }}
{{- if $reports.enabled }}
{{- $format := $reports.format | default "openreports" }}
{{- /* Not the guard's own name, which its Service, disruption budget and network policy select. */}}
{{- $labels := dict "app.kubernetes.io/name" "bucket-guard-reports" "app.kubernetes.io/part-of" "bucket-guard" "app.kubernetes.io/version" .Chart.AppVersion }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bucket-guard-reports
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-reports
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
rules:
  {{- range include "bucket-guard.rights.custom" (list "get" "list") | fromYamlArray }}
  {{- list (set . "resources" (without .resources "bucketaccesses" "garagekeys")) | toYaml | nindent 2 }}
  {{- end }}
  {{- if .Values.policy.obcProvisioners }}
  {{- include "bucket-guard.rights.consulted" (list "get" "list") | nindent 2 }}
  {{- end }}
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [list]
  - apiGroups: [bucket-guard.internal]
    resources: [leftovers]
    verbs: [list]
  # Those in the format that is not chosen are only ever removed.
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    verbs: [list, delete{{ if eq $format "openreports" }}, create, patch{{ end }}]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    verbs: [list, delete{{ if eq $format "policyreport" }}, create, patch{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bucket-guard-reports
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bucket-guard-reports
subjects:
  - kind: ServiceAccount
    name: bucket-guard-reports
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: bucket-guard-reports
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
spec:
  schedule: {{ $reports.schedule | default "17 * * * *" | quote }}
  # Two at once could remove each other's reports.
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 2
      # A run that hangs would hold up all later ones.
      activeDeadlineSeconds: 900
      template:
        metadata:
          labels:
            {{- merge $labels (.Values.podLabels | default dict) | toYaml | nindent 12 }}
          {{- with .Values.podAnnotations }}
          annotations:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          serviceAccountName: bucket-guard-reports
          restartPolicy: Never
          enableServiceLinks: false
          securityContext:
            {{- include "bucket-guard.securityContext" (list . "podSecurityContext") | nindent 12 }}
          {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
          {{- if $value }}
          {{- dict $key $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
          containers:
            - name: audit
              image: {{ include "bucket-guard.image" . }}
              imagePullPolicy: {{ .Values.image.pullPolicy }}
              args:
                - audit
                - --all-namespaces
                - --config=/etc/bucket-guard/policy.yaml
                - --output={{ $format }}
                - --publish
              resources:
                {{- toYaml .Values.resources | nindent 16 }}
              securityContext:
                {{- include "bucket-guard.securityContext" (list . "securityContext") | nindent 16 }}
              volumeMounts:
                - name: policy
                  mountPath: /etc/bucket-guard
                  readOnly: true
          volumes:
            - name: policy
              configMap:
                name: bucket-guard
{{- end }}
