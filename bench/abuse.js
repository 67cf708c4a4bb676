// Memory and answer times under hostile clients. test/server/abuse.test.js checks what they are answered.
import assert from 'node:assert/strict';
import { ABUSES, ORDINARY } from '../test/support/abuse.js';
import { ControlPlane } from '../test/support/control-plane.js';
import { OWN_CRDS } from '../test/support/crds.js';
import { installGuard } from '../test/support/install.js';
import { keepAsking } from '../test/support/load.js';
import { ask, IMAGE_COMMAND, installedContender } from './contenders.js';
import { BODY } from './denials.js';
import { load } from './load.js';
import { peakMiB, report, timed } from './measure.js';

export async function abuse() {
  console.log('Under abuse, with a cluster');
  const plane = await ControlPlane.start(OWN_CRDS);
  const guard = await installGuard(plane, { command: IMAGE_COMMAND });
  const contender = await installedContender(guard, plane);

  let slowest = 0;
  const ordinary = keepAsking(async () => {
    const ms = await timed(async () => assert.equal((await ask(contender, ORDINARY)).allowed, false));
    slowest = Math.max(slowest, ms);
    return 'answered';
  }, 1);
  for (const [what, attack] of Object.entries(ABUSES))
    report(`${what}: all answered in`, await timed(() => attack(guard, contender.ca)), 'ms');
  assert.deepEqual(Object.keys(await ordinary.stop()), ['answered']);
  report('the slowest ordinary request meanwhile', slowest, 'ms');

  guard.child.stdout.pause();
  await load(contender, BODY, 50_000);
  report(
    'audit lines lost of 50,000, with standard output blocked',
    await guard.metric('audit_lines_lost_total'),
  );
  report('peak memory over all of that', peakMiB(guard), 'MiB', { atMost: 300 });
  guard.child.stdout.resume();
  await plane.stop();
}
