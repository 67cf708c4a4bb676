// What the cluster tests share.
import t from 'tap';
import { CONTROL_PLANE, whatIsMissing } from '../../tools/binaries.js';
import { ControlPlane } from './control-plane.js';
import { mostRealCrds, OWN_CRDS } from './crds.js';

const LIMIT_MS = 400_000;
// tap ends a whole file after 30 s, whatever its tests allow, and a busy machine needs longer. `npm test` sets this too.
if (!process.env.TAP_TIMEOUT) t.setTimeout(LIMIT_MS);

/** Options for a test that needs these programs: it skips, saying why, or fails under CI=true. */
export function needs(...programs) {
  const missing = whatIsMissing(programs);
  if (missing && process.env.CI === 'true') throw new Error(missing);
  return { skip: missing ?? false, timeout: LIMIT_MS };
}

/** Runs `body(t, plane)` on a new control plane with the project's own CRDs, or with `crds`. */
export function onCluster(name, body, { programs = [], crds = () => OWN_CRDS } = {}) {
  t.test(name, needs(...CONTROL_PLANE, ...programs), async (t) => {
    const plane = await ControlPlane.start(crds());
    t.teardown(() => plane.stop());
    await body(t, plane);
  });
}

/** The same on upstream's CRDs, where they are present. The other tests keep to the project's own. */
export function onRealCrds(name, body, options) {
  const [set, crds] = mostRealCrds();
  onCluster(`${name} (${set} CRDs)`, body, { ...options, crds });
}
