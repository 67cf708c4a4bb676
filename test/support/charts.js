// A small Helm chart that makes buckets, and the objects that install it.
import * as o from './objects.js';
import { application, cascading } from './pipelines.js';

export const BUCKETS = `{{- range .Values.buckets }}
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageBucket
metadata:
  name: {{ tpl . $ }}
  annotations: {{ toJson ($.Values.annotations | default dict) }}
spec:
  clusterRef: {name: garage}
{{- end }}
`;

export const chartFile = (more) => ({ apiVersion: 'v2', name: 'web', version: '1.0.0', ...more });

export const chart = (folder = 'chart', values = { buckets: ['data'] }, metadata) => ({
  [`${folder}/Chart.yaml`]: chartFile(metadata),
  [`${folder}/values.yaml`]: values,
  [`${folder}/templates/buckets.yaml`]: BUCKETS,
});

export const chartApplication = (helm, ...changes) =>
  application('web', 'chart', cascading, { spec: { source: { helm } } }, ...changes);

const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

export const helmRelease = (spec = {}, name = 'web') =>
  o.merge(
    {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name, namespace: 'prod' },
      spec: { interval: '1h', chart: { spec: { chart: './chart', sourceRef } } },
    },
    { spec },
  );
