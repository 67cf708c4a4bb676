import { X509Certificate } from 'node:crypto';
import { mkdtempSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { issueCa, issueLeaf } from '../../dist/tls/issue.js';
import { startGuard } from '../support/guard-process.js';
import { servedCertificate } from '../support/http.js';
import { keepAsking } from '../support/load.js';
import * as o from '../support/objects.js';
import { eventually, scratch } from '../support/processes.js';

const HOUR = 3_600_000;

/** Swaps both files at once, the way the kubelet updates a Secret's mount. */
function mount(folder, { cert, key }) {
  const version = mkdtempSync(join(folder, '..version'));
  writeFileSync(join(version, 'tls.crt'), cert);
  writeFileSync(join(version, 'tls.key'), key);
  symlinkSync(version, join(folder, '..next'));
  renameSync(join(folder, '..next'), join(folder, '..data'));
}

t.test('certificate files are swapped under continuous requests, and none fails', async (t) => {
  const ca = await issueCa(9 * HOUR);
  const [first, second, third] = await Promise.all(
    [1, 2, 3].map((hours) => issueLeaf('bucket-guard', hours * HOUR, ca)),
  );
  const folder = scratch();
  mount(folder, first);
  for (const file of ['tls.crt', 'tls.key']) symlinkSync(join('..data', file), join(folder, file));
  const guard = await startGuard([
    'serve',
    `--tls-cert-file=${folder}/tls.crt`,
    `--tls-key-file=${folder}/tls.key`,
  ]);
  t.teardown(() => guard.stop());

  const serves = async (pair) =>
    (await servedCertificate(guard.port, ca.cert)).serialNumber ===
    new X509Certificate(pair.cert).serialNumber;
  const review = o.deleting(o.garageBucket('prod', 'data'));
  const load = keepAsking(
    async () => (await guard.post('/validate', review, { ca: ca.cert, agent: false })).status,
  );

  mount(folder, second);
  await eventually('the second pair', () => serves(second));
  t.equal(
    await guard.metric('certificate_expiry_timestamp_seconds'),
    Date.parse(new X509Certificate(second.cert).validTo) / 1000,
  );

  for (const [broken, why] of [
    [{ cert: third.cert, key: first.key }, 'tls.key does not match'],
    [{ cert: third.cert.slice(0, 200), key: third.key }, 'tls.crt is not a PEM certificate'],
  ]) {
    mount(folder, broken);
    await eventually(why, () => guard.log().some(({ cause }) => cause?.includes(why)));
    t.ok(await serves(second), `the last good pair stays when ${why}`);
  }
  mount(folder, third);
  await eventually('the third pair', () => serves(third));
  t.same(Object.keys(await load.stop()), ['200']);
});
