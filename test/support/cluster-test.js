// What the cluster tests share.
import t from 'tap';
import { CONTROL_PLANE, whatIsMissing } from '../../tools/binaries.js';
import { ControlPlane } from './control-plane.js';
import { crdSets, OWN_CRDS } from './crds.js';

/** Options for a test that needs these programs: it skips, saying why, or fails under CI=true. */
export function needs(...programs) {
  const missing = whatIsMissing(programs);
  if (missing && process.env.CI === 'true') throw new Error(missing);
  return { skip: missing ?? false, timeout: 400_000 };
}

/** Runs `body(t, plane)` on a new control plane with the project's own CRDs, or with `crds`. */
export function onCluster(name, body, { programs = [], crds = () => OWN_CRDS } = {}) {
  t.test(name, needs(...CONTROL_PLANE, ...programs), async (t) => {
    const plane = await ControlPlane.start(crds());
    t.teardown(() => plane.stop());
    await body(t, plane);
  });
}

/** The same, once on the project's own CRDs and once on upstream's where they are present. */
export function onEachCrdSet(name, body, options) {
  for (const [set, crds] of crdSets()) onCluster(`${name} (${set} CRDs)`, body, { ...options, crds });
}
