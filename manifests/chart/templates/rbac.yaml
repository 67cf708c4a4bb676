apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
rules:
  {{- include "bucket-guard.rights.custom" (list "get" "list" "watch") | nindent 2 }}
  {{- if .Values.policy.obcProvisioners }}
  # A claim's class decides whether its bucket is purged.
  {{- include "bucket-guard.rights.consulted" (list "get" "list" "watch") | nindent 2 }}
  {{- end }}
  # Only those that are labelled as a storage cluster's are listed and watched. RBAC cannot say that.
  {{- include "bucket-guard.rights.volumes" (list "list" "watch") | nindent 2 }}
  # Only their names are read, to follow a bucket API that is installed later.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # A bucket whose cluster was in a namespace that is going can be neither emptied nor retained.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [bucket-guard.internal]
    resources: [leftovers]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [bucket-guard.internal]
    resources: [historyentries]
    verbs: [get, list, create, update, delete]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- if not (include "bucket-guard.tlsSecret" .) }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [bucket-guard]
    verbs: [get, list, watch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bucket-guard
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bucket-guard
{{ include "bucket-guard.subjects" . }}
---
# Bound to nobody. Bind it to those who may force a Stalled teardown; they also need patch on the object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-force-teardown
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
rules:
  {{- include "bucket-guard.rights.guarded" (list "force-teardown") | nindent 2 }}
---
# Bound to nobody. With unprotect: authorized, bind it to those who may lift protection; they also need patch.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-unprotect
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
rules:
  {{- include "bucket-guard.rights.protectable" (list "unprotect") | nindent 2 }}
  {{- include "bucket-guard.rights.confirmable" (list "unprotect") | nindent 2 }}
---
# Bound to nobody. All that an approver needs: to read what is at stake, and to annotate it. It cannot delete.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-approver
  labels:
    {{- include "bucket-guard.labels" . | nindent 4 }}
rules:
  {{- include "bucket-guard.rights.protectable" (list "get" "list" "patch" "unprotect") | nindent 2 }}
  {{- include "bucket-guard.rights.confirmable" (list "unprotect") | nindent 2 }}
{{- if not (include "bucket-guard.tlsSecret" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
rules:
  # RBAC cannot limit create to a name.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create]
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [bucket-guard-tls]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: bucket-guard
{{ include "bucket-guard.subjects" . }}
{{- end }}
