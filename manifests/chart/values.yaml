# The guard's policy file. It also shapes the webhooks' matchConditions and failure policies.
policy:
  mode: enforce
  nonEmptyDelete: warn
  storageLoss: deny
  protectByDefault: false
  # anyone, authorized or two-person.
  unprotect: anyone
  approvalLasts: 24h
  # The undo window: how long even a confirmed purge waits after its claim is deleted.
  purgeDelay: 0s
  # Entries such as {match: [payments, 'prod-*'], mode: enforce}. The first match wins.
  namespaces: []
  maxTeardownWait: 1h
  # How long an entry stays in the history. 0s keeps none.
  keepHistory: 2160h
  # A plain name is garage-operator's COSI v1alpha2 driver. Any v1alpha1 driver is a map of name, sidecar and
  # purges, which `bucket-guard doctor` prints.
  cosiDrivers:
    - garage.rajsingh.info
  # The provisioners of ObjectBucketClaims, each a map of name and controller, which `bucket-guard doctor` prints.
  obcProvisioners: []
  controllers:
    - system:serviceaccount:garage-operator-system:garage-operator
    - system:serviceaccount:garage-operator-system:garage-operator-controller-manager
    - system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa

image:
  # No image is published. Build the Dockerfile, push it to your registry and name it here.
  repository: localhost/bucket-guard
  # Defaults to the chart's appVersion.
  tag: ''
  # Takes the place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicaCount: 2

# From the figures in docs/performance.md. No CPU limit: throttling would slow the cluster's writes.
resources:
  requests:
    cpu: 50m
    memory: 192Mi
  limits:
    memory: 384Mi

priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}

# Set a field to null to remove it. OpenShift assigns runAsUser, runAsGroup and fsGroup itself.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# For an API server that cannot reach pod addresses. Each replica then needs a node with both ports free.
hostNetwork: false
# What the pod listens on. The Service's own ports stay 443 and 8080.
ports:
  webhook: 8443
  metrics: 8080

# More flags for `bucket-guard serve`, and EnvVars for its container.
extraArgs: []
extraEnv: []

# A certificate of your own, for bucket-guard.NAMESPACE.svc. Give both or neither.
tls:
  # A Secret in the guard's namespace, with tls.crt and tls.key.
  existingSecret: ''
  # The PEM of the CA that signed it, in base64.
  caBundle: ''

# Off: the guard keeps its own CA. On: cert-manager issues the certificate and injects the caBundle.
certManager:
  enabled: false
  # An issuer that puts ca.crt in the Secret. Empty: the chart makes a CA for the guard alone.
  issuerRef: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers. Empty allows any source, because the API server's address differs by cluster.
  webhookFrom: []
  metricsFrom: []

# A CronJob that publishes `bucket-guard audit` as policy reports. Install the format's CRDs first.
reports:
  enabled: false
  schedule: '17 * * * *'
  # openreports or policyreport.
  format: openreports

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}
  blockedForSeconds: 3600
  # Where your copy of docs/runbooks can be browsed.
  runbookUrl: docs/runbooks

# A ConfigMap with the label grafana_dashboard: "1", which Grafana's sidecar loads.
grafanaDashboard:
  enabled: false
  # Where the sidecar looks. Empty is the guard's namespace.
  namespace: ''
  labels: {}
  annotations: {}

# Not a setting. `helm upgrade --reuse-values` hides this file, and the templates notice by this key.
hasChartDefaults: true
