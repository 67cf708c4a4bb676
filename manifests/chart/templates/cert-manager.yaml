{{- if .Values.certManager.enabled }}
{{- if not .Values.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: bucket-guard-root
  namespace: {{ .Release.Namespace | quote }}
spec:
  selfSigned: {}
---
# A CA of its own, so that renewing the serving certificate leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: bucket-guard-ca
  namespace: {{ .Release.Namespace | quote }}
spec:
  isCA: true
  commonName: bucket-guard-ca
  secretName: bucket-guard-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: bucket-guard-root
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: bucket-guard-ca
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
spec:
  secretName: bucket-guard-serving
  dnsNames:
    - bucket-guard.{{ .Release.Namespace }}.svc
  privateKey:
    algorithm: ECDSA
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "name" "bucket-guard") | toYaml | nindent 4 }}
{{- end }}
