{{- $image := .Values.image -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "bucket-guard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "bucket-guard.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        # The policy is read once, so a change has to restart the pods.
        checksum/policy: {{ toJson .Values.policy | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: bucket-guard
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          # A preference, so that a cluster with one node can still roll out.
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "bucket-guard.selector" . | nindent 14 }}
      {{- range $key, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: bucket-guard
          {{- if $image.digest }}
          image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - serve
            - --config=/etc/bucket-guard/policy.yaml
            - --namespace={{ .Release.Namespace }}
            {{- if .Values.certManager.enabled }}
            - --tls-cert-file=/etc/bucket-guard-tls/tls.crt
            - --tls-key-file=/etc/bucket-guard-tls/tls.key
            {{- end }}
          ports:
            - name: webhook
              containerPort: 8443
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: policy
              mountPath: /etc/bucket-guard
              readOnly: true
            {{- if .Values.certManager.enabled }}
            - name: tls
              mountPath: /etc/bucket-guard-tls
              readOnly: true
            {{- end }}
      volumes:
        - name: policy
          configMap:
            name: bucket-guard
        {{- if .Values.certManager.enabled }}
        - name: tls
          secret:
            secretName: bucket-guard-serving
        {{- end }}
