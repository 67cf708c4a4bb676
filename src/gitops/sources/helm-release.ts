// A HelmRelease, read as helm-controller reads it.
import { createHash } from 'node:crypto';
import { asText, at, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { merged, valuesNamedIn } from '../files/embedded.js';
import { chartIn } from '../renderers/chart.js';
import { localChart, remoteChart, inlineValues, type InlineValues, type Release } from '../renderers/helm.js';
import { setsAny } from '../renderers/recipe.js';
import { childOf, joinPath } from '../trees/names.js';
import { clusterOf, originOf } from './flux.js';
import { fieldsOtherThan, isTrue, namespaceOf } from './source.js';
import type { Declaration, Source, Surroundings } from './source.js';
import { dataOf } from './variables.js';

const KNOWN = `chart.metadata chart.spec.chart chart.spec.sourceRef chart.spec.valuesFiles chart.spec.version
  chart.spec.ignoreMissingValuesFiles chart.spec.interval chart.spec.reconcileStrategy chart.spec.verify chartRef
  values valuesFrom releaseName targetNamespace storageNamespace kubeConfig commonMetadata suspend
  interval timeout dependsOn maxHistory serviceAccountName persistentClient driftDetection test install rollback
  uninstall waitStrategy healthCheckExprs upgrade.crds upgrade.timeout upgrade.cleanupOnFail upgrade.disableWait
  upgrade.disableWaitForJobs upgrade.strategy upgrade.remediation postRenderers`;

// Unlike Argo CD, Flux runs these against the cluster, where they may give the opposite of what they give here.
const ASKS_CLUSTER = /\{\{[^}]*(\blookup |\.Release\.(Is|Revision))/;

/** `unread` are the references whose values are encrypted, or not in the repository. */
function valuesFrom(object: Json, { lookUp }: Surroundings) {
  const found = { values: [] as InlineValues[], flags: [] as string[], unread: [] as unknown[] };
  for (const reference of listAt(object, 'spec', 'valuesFrom')) {
    const holder = lookUp(textAt(reference, 'kind'), namespaceOf(object), textAt(reference, 'name'));
    const [key, path] = [textAt(reference, 'valuesKey') || 'values.yaml', textAt(reference, 'targetPath')];
    const stored = dataOf(holder)[key];
    const isEncoded = holder?.kind === 'Secret' && !(key in recordAt(holder, 'stringData'));
    const text = Buffer.from(asText(stored), isEncoded ? 'base64' : 'utf8').toString();
    const isRead = stored !== undefined && !asText(stored).startsWith('ENC[');
    // Most single values are passwords. A variable stands in for one, and shows if a bucket depends on it.
    const standIn = `\${SECRET_${createHash('sha256').update(asText(stored)).digest('hex').slice(0, 8)}}`;
    if (path && stored === undefined && isTrue(at(reference, 'optional'))) continue;
    if (path) found.flags.push(`--set=${path}=${isRead ? text : standIn}`);
    else if (isRead) found.values.push({ text });
    else found.unread.push([reference, stored]);
  }
  return found;
}

/** What says where its chart is: its own `chart.spec`, or that of the HelmChart that it names. */
function chartSpecOf(object: Json, { lookUp }: Surroundings): Json {
  const reference = recordAt(object, 'spec', 'chartRef');
  if (reference.kind === undefined) return recordAt(object, 'spec', 'chart', 'spec');
  if (reference.kind !== 'HelmChart') return { chart: reference.name, sourceRef: reference };
  const namespace = textAt(reference, 'namespace') || namespaceOf(object);
  return recordAt(lookUp('HelmChart', namespace, textAt(reference, 'name')), 'spec');
}

export function helmRelease(declaration: Declaration, surroundings: Surroundings): Source {
  const { object, file, root: inherited } = declaration;
  const { tree, catalog } = surroundings;
  const spec = recordAt(object, 'spec');
  const chart = chartSpecOf(object, surroundings);
  const name = textAt(chart, 'chart');
  const root = catalog.rootOf(childOf(name, 'Chart.yaml'), file, inherited);
  const isHere =
    root !== undefined &&
    !/^(Helm|OCI)Repository$/.test(textAt(chart, 'sourceRef', 'kind')) &&
    catalog.isOwnOrigin(textAt(chart, 'sourceRef', 'name'), true);
  const path = joinPath(root ?? '', name);
  const files = listAt(isHere ? chart.valuesFiles : [])
    .map((entry) => joinPath(root ?? '', asText(entry)))
    .filter((entry) => tree.file(entry) ?? !isTrue(chart.ignoreMissingValuesFiles));
  const { values, flags, unread } = valuesFrom(object, surroundings);
  const target = textAt(spec, 'targetNamespace');
  const release: Release = {
    name:
      textAt(spec, 'releaseName') || [target, textAt(object, 'metadata', 'name')].filter(Boolean).join('-'),
    namespace: target || namespaceOf(object),
    values: [...files, ...values, inlineValues(spec.values)],
    flags,
    flux: { replacesDefaults: files.length > 0 },
  };
  const origin = originOf(chart.sourceRef, namespaceOf(object), surroundings);
  const storage = textAt(spec, 'storageNamespace') || namespaceOf(object);
  const recipe = isHere
    ? localChart(tree, release, path)
    : remoteChart(tree, release, name, [chart.version, origin], file);
  const chartName = isHere ? chartIn(tree, path, true).name : name;
  const templates = recipe.files.filter((own) => tree.has(own, 'bucket')).map(tree.text);
  const isRead = (flag: string): boolean =>
    flag.includes('${SECRET_') && setsAny(flag, templates.flatMap(valuesNamedIn));
  const patches = listAt(spec, 'postRenderers').map((one) => merged(one, { kustomize: { images: null } }));
  return {
    tool: 'helm',
    recipe,
    paths: isHere ? [path] : [],
    elsewhere: isHere ? 0 : 1,
    destination: clusterOf(spec),
    defaultNamespace: release.namespace,
    commonMetadata: recordAt(spec, 'commonMetadata'),
    release: JSON.stringify([release.name, release.namespace, storage, chartName]),
    unmodelled: {
      ...fieldsOtherThan(KNOWN, spec),
      ...(isHere ? origin : { 'spec.chart': name }),
      'spec.valuesFrom': [...unread, ...flags.filter(isRead)],
      'spec.postRenderers': patches,
      'spec.upgrade.remediation.strategy': at(spec, 'upgrade', 'remediation', 'strategy') === 'uninstall',
      "a bucket's template that asks the cluster": templates.filter((text) => ASKS_CLUSTER.test(text)),
    },
    prunes: true,
    cascades: !isTrue(spec.suspend),
  };
}
