# Rendered from manifests/chart by `npm run render`. Edit the chart, not this file.
apiVersion: v1
kind: Namespace
metadata:
  name: bucket-guard
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
spec:
  # Not minAvailable, which would stop node drains for good at one replica.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: bucket-guard
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
data:
  policy.yaml: |
    controllers:
    - system:serviceaccount:garage-operator-system:garage-operator
    - system:serviceaccount:garage-operator-system:garage-operator-controller-manager
    - system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa
    cosiDrivers:
    - garage.rajsingh.info
    maxTeardownWait: 1h
    mode: enforce
    nonEmptyDelete: warn
---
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
---
# Bound to nobody. Bind it to those who may run `history`. It shows every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-history
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [bucket-guard.internal]
    resources: [historyentries, leftovers]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [garage.rajsingh.info]
    resources: [garagebuckets, garageclusters, garagekeys]
    verbs: [get, list, watch]
  - apiGroups: [objectstorage.k8s.io]
    resources: [buckets, bucketaccesses, bucketclaims]
    verbs: [get, list, watch]
  - apiGroups: [objectbucket.io]
    resources: [objectbuckets, objectbucketclaims]
    verbs: [get, list, watch]
  # Only those that are labelled as a storage cluster's are listed and watched. RBAC cannot say that.
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, watch]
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
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [bucket-guard]
    verbs: [get, list, watch, update]
---
# Bound to nobody. Bind it to those who may force a Stalled teardown; they also need patch on the object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-force-teardown
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [garage.rajsingh.info]
    resources: [garagebuckets, garagekeys]
    verbs: [force-teardown]
  - apiGroups: [objectstorage.k8s.io]
    resources: [buckets, bucketaccesses]
    verbs: [force-teardown]
  - apiGroups: [objectbucket.io]
    resources: [objectbuckets]
    verbs: [force-teardown]
---
# Bound to nobody. With unprotect: authorized, bind it to those who may lift protection; they also need patch.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-unprotect
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [garage.rajsingh.info]
    resources: [garagebuckets, garageclusters, garagekeys]
    verbs: [unprotect]
  - apiGroups: [objectstorage.k8s.io]
    resources: [buckets, bucketaccesses, bucketclaims]
    verbs: [unprotect]
  - apiGroups: [objectbucket.io]
    resources: [objectbuckets, objectbucketclaims]
    verbs: [unprotect]
  - apiGroups: ['']
    resources: [namespaces, persistentvolumeclaims]
    verbs: [unprotect]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [unprotect]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [unprotect]
---
# Bound to nobody. All that an approver needs: to read what is at stake, and to annotate it. It cannot delete.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-guard-approver
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [garage.rajsingh.info]
    resources: [garagebuckets, garageclusters, garagekeys]
    verbs: [get, list, patch, unprotect]
  - apiGroups: [objectstorage.k8s.io]
    resources: [buckets, bucketaccesses, bucketclaims]
    verbs: [get, list, patch, unprotect]
  - apiGroups: [objectbucket.io]
    resources: [objectbuckets, objectbucketclaims]
    verbs: [get, list, patch, unprotect]
  - apiGroups: ['']
    resources: [namespaces, persistentvolumeclaims]
    verbs: [get, list, patch, unprotect]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [unprotect]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [unprotect]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bucket-guard
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bucket-guard
subjects:
  - kind: ServiceAccount
    name: bucket-guard
    namespace: "bucket-guard"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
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
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: bucket-guard
subjects:
  - kind: ServiceAccount
    name: bucket-guard
    namespace: "bucket-guard"
---
apiVersion: v1
kind: Service
metadata:
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
spec:
  selector:
    app.kubernetes.io/name: bucket-guard
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bucket-guard
  namespace: "bucket-guard"
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: bucket-guard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bucket-guard
        app.kubernetes.io/version: 0.3.0
      annotations:
        # The policy is read once, so a change has to restart the pods.
        checksum/policy: "174e23cb36dd1b9272b5ad93dddfccf9f39bc3e0be56527f41d5969221326d0f"
    spec:
      serviceAccountName: bucket-guard
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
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
              app.kubernetes.io/name: bucket-guard
      containers:
        - name: bucket-guard
          image: "localhost/bucket-guard:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config=/etc/bucket-guard/policy.yaml
            - --namespace=bucket-guard
            - --port=8443
            - --metrics-port=8080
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
            limits:
              memory: 384Mi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - name: policy
              mountPath: /etc/bucket-guard
              readOnly: true
      volumes:
        - name: policy
          configMap:
            name: bucket-guard
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: bucket-guard
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
webhooks:
  - name: repair.bucket-guard.internal
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    clientConfig:
      service:
        name: bucket-guard
        namespace: "bucket-guard"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    rules:
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, CREATE]
        resources: [garagebuckets]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, CREATE]
        resources: [garageclusters]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, CREATE]
        resources: [garagekeys]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, CREATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, CREATE]
        resources: [bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, CREATE]
        resources: [bucketclaims]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, CREATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, CREATE]
        resources: [bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, CREATE]
        resources: [bucketclaims]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [UPDATE, CREATE]
        resources: [objectbuckets]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [UPDATE, CREATE]
        resources: [objectbucketclaims]
        scope: '*'
      - apiGroups: ['']
        apiVersions: ['*']
        operations: [UPDATE, CREATE]
        resources: [namespaces]
        scope: '*'
    matchConditions:
      - name: needs-repair
        expression: |-
          [request.userInfo.username in ["system:serviceaccount:garage-operator-system:garage-operator","system:serviceaccount:garage-operator-system:garage-operator-controller-manager","system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa"]].exists(inControllers,
          (request.operation != 'UPDATE' || object.?spec.?deletionPolicy.orValue('') == '' || oldObject.metadata.?finalizers != object.metadata.?finalizers || oldObject.metadata.?annotations != object.metadata.?annotations)
          && [oldObject == null ? object : oldObject].exists(old,
          [object == null ? old : object].exists(new,
          [request.kind.kind + (request.kind.group in ['objectstorage.k8s.io'] ? '.' + request.kind.version : '')].exists(kind,
          [inControllers ? 'controller' : 'person'].exists(caller,
          ((request.operation == 'UPDATE'
            && ((// PolicyDefaulted
              new.?spec.?deletionPolicy.orValue('') == '' && ((kind == 'GarageBucket' && caller != 'controller') || kind == 'Bucket.v1alpha2'))
             || (// FinalizerKept
              !(kind in ['GarageCluster', 'Namespace']) && old.metadata.?finalizers.orValue([]).filter(f, !(f in new.metadata.?finalizers.orValue([]))) != [] && !has(old.metadata.deletionTimestamp) && caller != 'controller')
             || (// Approved
              old.metadata.?annotations != new.metadata.?annotations && new.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approve')))))
           || (request.operation == 'CREATE'
            && ((// PolicyDefaulted
              new.?spec.?deletionPolicy.orValue('') == '' && ((kind == 'GarageBucket' && caller != 'controller') || kind == 'Bucket.v1alpha2'))
             || (// ProbeAnswered
              new.metadata.?name.orValue('') == 'bucket-guard-probe-repair' && request.dryRun)
             || (// Approved
              new.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approved-'))))))
          && (// and it may be covered
           !(kind in ['Bucket.v1alpha1', 'BucketAccess.v1alpha1'])
           && ((kind != 'BucketClaim.v1alpha1' && !(kind in ['ObjectBucket', 'ObjectBucketClaim'])) || old.metadata.?labels[?'bucket-guard/protect'].orValue('false') != 'false' || old.metadata.?labels[?'bucket-guard/probe'].hasValue())))))))
  - name: volumes-repair.bucket-guard.internal
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    clientConfig:
      service:
        name: bucket-guard
        namespace: "bucket-guard"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [persistentvolumeclaims, persistentvolumeclaims/status]
        scope: '*'
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [statefulsets, statefulsets/status]
        scope: '*'
    objectSelector:
      matchLabels:
        garage.rajsingh.info/tier: storage
    matchConditions:
      - name: needs-a-stamp
        expression: (object.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approve'))
          && (oldObject == null || oldObject.metadata.?annotations != object.metadata.?annotations
          || oldObject.metadata.?labels != object.metadata.?labels))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: bucket-guard
  labels:
    app.kubernetes.io/name: bucket-guard
    app.kubernetes.io/version: "0.3.0"
webhooks:
  - name: enforce.bucket-guard.internal
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    clientConfig:
      service:
        name: bucket-guard
        namespace: "bucket-guard"
        port: 443
        path: /validate
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    rules:
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE]
        resources: [garagebuckets, garagebuckets/status]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [DELETE, CREATE]
        resources: [garagebuckets]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [garageclusters]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [garagekeys]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE]
        resources: [buckets, buckets/status]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [DELETE, CREATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketclaims]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [buckets, buckets/status]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [DELETE, CREATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketclaims]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [UPDATE]
        resources: [objectbuckets, objectbuckets/status]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [DELETE, CREATE]
        resources: [objectbuckets]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [objectbucketclaims]
        scope: '*'
      - apiGroups: ['']
        apiVersions: ['*']
        operations: [UPDATE]
        resources: [namespaces, namespaces/status, namespaces/finalize]
        scope: '*'
      - apiGroups: ['']
        apiVersions: ['*']
        operations: [DELETE, CREATE]
        resources: [namespaces]
        scope: '*'
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [customresourcedefinitions]
        scope: '*'
    matchConditions:
      - name: cannot-be-undone
        expression: |-
          [request.userInfo.username in ["system:serviceaccount:garage-operator-system:garage-operator","system:serviceaccount:garage-operator-system:garage-operator-controller-manager","system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa"]].exists(inControllers,
          (request.operation != 'UPDATE'
           || oldObject.metadata.?generation != object.metadata.?generation
           || oldObject.metadata.?finalizers != object.metadata.?finalizers
           || oldObject.metadata.?labels[?'bucket-guard/protect'] != object.metadata.?labels[?'bucket-guard/protect']
           || ((has(request.subResource) || has(oldObject.metadata.deletionTimestamp)) && !inControllers)
           || oldObject.metadata.name.startsWith('cosi-')
           || oldObject.metadata.?annotations != object.metadata.?annotations
           || request.kind.kind == 'GarageCluster')
          && [oldObject == null ? object : oldObject].exists(old,
          [object == null ? old : object].exists(new,
          [request.kind.kind + (request.kind.group in ['objectstorage.k8s.io'] ? '.' + request.kind.version : '')].exists(kind,
          [inControllers ? 'controller' : {
           'system:serviceaccount:kube-system:namespace-controller': 'namespace-controller',
           'system:kube-controller-manager': 'namespace-controller',
           'system:serviceaccount:kube-system:generic-garbage-collector': 'garbage-collector',
           'system:apiserver': 'apiserver'}[?request.userInfo.username].orValue('person')].exists(caller,
          [old.metadata.?name.orValue('').matches('^cosi-[0-9a-f]{16}$') && old.metadata.?labels[?'garage.rajsingh.info/cosi-managed'].orValue('') == 'true' && old.metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner'].orValue('') != ''].exists(shadow,
          [old.?spec.?deletionPolicy.orValue('Delete') != new.?spec.?deletionPolicy.orValue('Delete')].exists(policyChanged,
          [old.metadata.?finalizers.orValue([]).filter(f, !(f in new.metadata.?finalizers.orValue([])))].exists(dropped,
          [has(old.metadata.deletionTimestamp)].exists(terminating,
          [old.metadata.?labels[?'bucket-guard/protect'].orValue('false') != 'false'].exists(labelled,
          ((request.operation == 'UPDATE'
            && ((// ShadowManaged
              kind == 'GarageBucket'
              && caller != 'controller'
              && shadow
              && (policyChanged
               || new.metadata.?labels[?'garage.rajsingh.info/cosi-managed'].orValue('') != 'true'
               || old.metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner'] != new.metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner']))
             || (// PolicyLocked
              (kind in ['GarageBucket', 'Bucket.v1alpha2'] && policyChanged && !(old.?spec.?deletionPolicy.orValue('Delete') == 'Delete' && new.?spec.?deletionPolicy.orValue('Delete') == 'Retain')))
             || (// IdentityLocked
              caller != 'controller'
              && ((kind == 'GarageBucket'
                && old.?status.?bucketId.orValue('') != ''
                && (old.?spec.?clusterRef.?name != new.?spec.?clusterRef.?name
                 || (old.?spec.?clusterRef[?'namespace'] != new.?spec.?clusterRef[?'namespace'] && !([old.?spec.?clusterRef[?'namespace'].orValue(''), new.?spec.?clusterRef[?'namespace'].orValue('')].all(n, n in ['', request.namespace])))
                 || old.?status.?bucketId != new.?status.?bucketId
                 || (old.?spec.?bucketId != new.?spec.?bucketId && !(new.?spec.?bucketId.orValue('') in [dyn(''), old.?status.?bucketId.orValue('')]))))
               || (kind == 'Bucket.v1alpha2' && old.?status.?bucketID.orValue('') != '' && old.?status.?bucketID != new.?status.?bucketID)))
             || (// a guarded finalizer is removed
              caller != 'controller'
              && ((kind == 'GarageBucket' && 'garagebucket.garage.rajsingh.info/finalizer' in dropped)
               || (kind == 'GarageKey' && 'garagekey.garage.rajsingh.info/finalizer' in dropped && !terminating)
               || (kind in ['Bucket.v1alpha2', 'BucketAccess.v1alpha2'] && ('garage.rajsingh.info/cosi-protection' in dropped || 'objectstorage.k8s.io/protection' in dropped))))
             || (// Approved
              new.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approve') && old.metadata.?annotations[?k] != new.metadata.?annotations[?k]))))
           || (request.operation == 'DELETE'
            && (((// DeleteProtected, by its label
               labelled && !terminating && ((kind == 'GarageBucket' && !(caller == 'controller' && shadow)) || !(kind in ['GarageBucket', 'BucketAccess.v1alpha1', 'ObjectBucket', 'CustomResourceDefinition']) || kind == 'ObjectBucket'))
              || (// ShadowManaged
               kind == 'GarageBucket' && !terminating && caller in ['person', 'apiserver'] && shadow))
             || (// DeleteProtected
              !terminating && (kind == 'CustomResourceDefinition' && caller in ['person', 'apiserver'] && old.metadata.name != 'leftovers.bucket-guard.internal'))))
           || (request.operation == 'CREATE'
            && ((// Approved
              new.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approved-')))
             || (// ProbeAnswered
              new.metadata.?name.orValue('') == 'bucket-guard-probe-enforce' && request.dryRun))))
          && (// and it may be covered
           (kind != 'Bucket.v1alpha2' || old.?spec.?driverName.orValue('') in ["garage.rajsingh.info"])
           && !(kind in ['Bucket.v1alpha1', 'BucketAccess.v1alpha1'])
           && (kind != 'BucketAccess.v1alpha2' || old.?status.?driverName.orValue('') in ["garage.rajsingh.info"])
           && (kind != 'CustomResourceDefinition'
            || old.metadata.name in ['garagebuckets.garage.rajsingh.info', 'garageclusters.garage.rajsingh.info', 'garagekeys.garage.rajsingh.info', 'buckets.objectstorage.k8s.io', 'bucketaccesses.objectstorage.k8s.io', 'bucketclaims.objectstorage.k8s.io', 'objectbuckets.objectbucket.io', 'objectbucketclaims.objectbucket.io', 'garagenodes.garage.rajsingh.info', 'leftovers.bucket-guard.internal'])
           && ((!(kind in ['ObjectBucket', 'ObjectBucketClaim']) && kind != 'BucketClaim.v1alpha1') || labelled || old.metadata.?labels[?'bucket-guard/probe'].hasValue()))))))))))))
  - name: advise.bucket-guard.internal
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    clientConfig:
      service:
        name: bucket-guard
        namespace: "bucket-guard"
        port: 443
        path: /validate
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    rules:
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [garagebuckets]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [garageclusters]
        scope: '*'
      - apiGroups: [garage.rajsingh.info]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [garagekeys]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE, CREATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha2]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketclaims]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, DELETE, CREATE]
        resources: [buckets]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE, DELETE, CREATE]
        resources: [bucketaccesses]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [bucketclaims, bucketclaims/status]
        scope: '*'
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        operations: [DELETE, CREATE]
        resources: [bucketclaims]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [objectbuckets]
        scope: '*'
      - apiGroups: [objectbucket.io]
        apiVersions: ['*']
        operations: [UPDATE, DELETE, CREATE]
        resources: [objectbucketclaims]
        scope: '*'
      - apiGroups: ['']
        apiVersions: ['*']
        operations: [UPDATE]
        resources: [namespaces/finalize, namespaces, namespaces/status]
        scope: '*'
      - apiGroups: ['']
        apiVersions: ['*']
        operations: [DELETE, CREATE]
        resources: [namespaces]
        scope: '*'
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ['*']
        operations: [UPDATE]
        resources: [customresourcedefinitions, customresourcedefinitions/status]
        scope: '*'
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ['*']
        operations: [DELETE, CREATE]
        resources: [customresourcedefinitions]
        scope: '*'
    matchConditions:
      - name: worth-a-look
        expression: |-
          [request.userInfo.username in ["system:serviceaccount:garage-operator-system:garage-operator","system:serviceaccount:garage-operator-system:garage-operator-controller-manager","system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa"]].exists(inControllers,
          (request.operation != 'UPDATE'
           || oldObject.metadata.?generation != object.metadata.?generation
           || oldObject.metadata.?finalizers != object.metadata.?finalizers
           || oldObject.metadata.?labels[?'bucket-guard/protect'] != object.metadata.?labels[?'bucket-guard/protect']
           || ((has(request.subResource) || has(oldObject.metadata.deletionTimestamp)) && !inControllers)
           || request.kind.kind == 'GarageCluster')
          && [oldObject == null ? object : oldObject].exists(old,
          [object == null ? old : object].exists(new,
          [request.kind.kind + (request.kind.group in ['objectstorage.k8s.io'] ? '.' + request.kind.version : '')].exists(kind,
          [inControllers ? 'controller' : {
           'system:serviceaccount:kube-system:namespace-controller': 'namespace-controller',
           'system:kube-controller-manager': 'namespace-controller',
           'system:serviceaccount:kube-system:generic-garbage-collector': 'garbage-collector',
           'system:apiserver': 'apiserver'}[?request.userInfo.username].orValue('person')].exists(caller,
          [old.?spec.?deletionPolicy.orValue('Delete') != new.?spec.?deletionPolicy.orValue('Delete')].exists(policyChanged,
          [old.metadata.?finalizers.orValue([]).filter(f, !(f in new.metadata.?finalizers.orValue([])))].exists(dropped,
          [has(old.metadata.deletionTimestamp)].exists(terminating,
          [old.metadata.?labels[?'bucket-guard/protect'].orValue('false') != 'false'].exists(labelled,
          [old.metadata.?name.orValue('').matches('^cosi-[0-9a-f]{16}$') && old.metadata.?labels[?'garage.rajsingh.info/cosi-managed'].orValue('') == 'true' && old.metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner'].orValue('') != ''].exists(shadow,
          ((request.operation == 'UPDATE'
            && ((// PolicyLocked
              (kind in ['GarageBucket', 'Bucket.v1alpha2'] && policyChanged))
             || (// AdoptedWithDelete
              caller != 'controller' && (kind == 'GarageBucket' && old.?spec.?bucketId != new.?spec.?bucketId))
             || (// a guarded finalizer is removed
              caller != 'controller' && (kind == 'GarageKey' && 'garagekey.garage.rajsingh.info/finalizer' in dropped))
             || (// StillHoldsBuckets, AlreadyDeleting
              terminating && caller == 'person')
             || (// ProtectionRemoved, a loss is confirmed
              old.metadata.?labels[?'bucket-guard/protect'] != new.metadata.?labels[?'bucket-guard/protect'])
             || (// DestructiveEdit
              kind == 'GarageCluster'
              && caller != 'controller'
              && (old.?spec.?database.?engine != new.?spec.?database.?engine
               || new.metadata.?annotations.orValue({}).exists(k, k.matches('/(purge-|allow-missing-data)'))
               || old.?spec.?replication.?factor != new.?spec.?replication.?factor
               || old.?spec.?storage.?pvcRetentionPolicy != new.?spec.?storage.?pvcRetentionPolicy))
             || (// ExpiryAdded
              kind == 'GarageBucket' && caller != 'controller' && (old.?spec.?lifecycle != new.?spec.?lifecycle || old.?spec.?bucketId != new.?spec.?bucketId))
             || (// AliasChanged
              kind == 'GarageBucket' && caller != 'controller' && old.?spec.?globalAlias != new.?spec.?globalAlias && ((labelled && !terminating) || shadow)))
            && (// unless enforce gets it
             !((kind == 'GarageBucket'
              && caller != 'controller'
              && shadow
              && (policyChanged
               || new.metadata.?labels[?'garage.rajsingh.info/cosi-managed'].orValue('') != 'true'
               || old.metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner'] != new.metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner']))
             || (kind in ['GarageBucket', 'Bucket.v1alpha2'] && policyChanged && !(old.?spec.?deletionPolicy.orValue('Delete') == 'Delete' && new.?spec.?deletionPolicy.orValue('Delete') == 'Retain'))
             || (caller != 'controller'
              && ((kind == 'GarageBucket'
                && old.?status.?bucketId.orValue('') != ''
                && (old.?spec.?clusterRef.?name != new.?spec.?clusterRef.?name
                 || (old.?spec.?clusterRef[?'namespace'] != new.?spec.?clusterRef[?'namespace'] && !([old.?spec.?clusterRef[?'namespace'].orValue(''), new.?spec.?clusterRef[?'namespace'].orValue('')].all(n, n in ['', request.namespace])))
                 || old.?status.?bucketId != new.?status.?bucketId
                 || (old.?spec.?bucketId != new.?spec.?bucketId && !(new.?spec.?bucketId.orValue('') in [dyn(''), old.?status.?bucketId.orValue('')]))))
               || (kind == 'Bucket.v1alpha2' && old.?status.?bucketID.orValue('') != '' && old.?status.?bucketID != new.?status.?bucketID)))
             || (caller != 'controller'
              && ((kind == 'GarageBucket' && 'garagebucket.garage.rajsingh.info/finalizer' in dropped)
               || (kind == 'GarageKey' && 'garagekey.garage.rajsingh.info/finalizer' in dropped && !terminating)
               || (kind in ['Bucket.v1alpha2', 'BucketAccess.v1alpha2'] && ('garage.rajsingh.info/cosi-protection' in dropped || 'objectstorage.k8s.io/protection' in dropped))))
             || new.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approve') && old.metadata.?annotations[?k] != new.metadata.?annotations[?k]))))
           || (request.operation == 'DELETE'
            && ((// BucketBlocked, AccessHeld
              terminating && caller in ['person', 'apiserver'])
             || (// every delete that starts a deletion
              !terminating && !(caller in ['controller', 'namespace-controller'])))
            && (// unless enforce gets it
             !(((labelled && !terminating && ((kind == 'GarageBucket' && !(caller == 'controller' && shadow)) || !(kind in ['GarageBucket', 'BucketAccess.v1alpha1', 'ObjectBucket', 'CustomResourceDefinition']) || kind == 'ObjectBucket'))
              || (kind == 'GarageBucket' && !terminating && caller in ['person', 'apiserver'] && shadow))
             || (!terminating && (kind == 'CustomResourceDefinition' && caller in ['person', 'apiserver'] && old.metadata.name != 'leftovers.bucket-guard.internal')))))
           || (request.operation == 'CREATE'
            && ((// ProbeAnswered
              new.metadata.?labels[?'bucket-guard/probe'].hasValue() && new.metadata.?name.orValue('') != 'bucket-guard-probe-repair' && request.dryRun)
             || (// AdoptedWithDelete, ExpiryAdded
              caller != 'controller' && (kind == 'GarageBucket' && new.?spec.?bucketId.orValue('') != '')))
            && (// unless enforce gets it
             !(new.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approved-')) || (new.metadata.?name.orValue('') == 'bucket-guard-probe-enforce' && request.dryRun)))))
          && (// and it may be covered
           !(kind in ['Bucket.v1alpha1', 'BucketAccess.v1alpha1']) && ((!(kind in ['ObjectBucket', 'ObjectBucketClaim']) && kind != 'BucketClaim.v1alpha1') || labelled || old.metadata.?labels[?'bucket-guard/probe'].hasValue()))))))))))))
  - name: volumes-enforce.bucket-guard.internal
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    clientConfig:
      service:
        name: bucket-guard
        namespace: "bucket-guard"
        port: 443
        path: /validate
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [persistentvolumeclaims, persistentvolumeclaims/status]
        scope: '*'
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [statefulsets, statefulsets/status]
        scope: '*'
    objectSelector:
      matchLabels:
        garage.rajsingh.info/tier: storage
    matchConditions:
      - name: approves
        expression: |-
          (object != null
           && object.metadata.?annotations.orValue({}).exists(k, k.startsWith('bucket-guard/approve') && (oldObject == null ? k != 'bucket-guard/approve' : oldObject.metadata.?annotations[?k] != object.metadata.?annotations[?k] || oldObject.metadata.?labels != object.metadata.?labels)))
  - name: volumes.bucket-guard.internal
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    clientConfig:
      service:
        name: bucket-guard
        namespace: "bucket-guard"
        port: 443
        path: /validate
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [persistentvolumeclaims, persistentvolumeclaims/status]
        scope: '*'
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [statefulsets, statefulsets/status]
        scope: '*'
    objectSelector:
      matchLabels:
        garage.rajsingh.info/tier: storage
    matchConditions:
      - name: takes-or-confirms
        expression: (!has(oldObject.metadata.deletionTimestamp) && (object == null || oldObject.metadata.?labels[?'bucket-guard/protect']
          != object.metadata.?labels[?'bucket-guard/protect']))
