// Hostile clients of the guard's own port. Each resolves to what its requests were answered.
import { once } from 'node:events';
import { connect } from 'node:tls';
import * as o from './objects.js';

const SIZE = 7 * 2 ** 20;
const blocked = o.garageBucket('prod', 'data', o.terminating, o.full);
export const ORDINARY = o.updating(blocked, o.stripped);

/** A strip of a Blocked bucket, with `json` as one more field. */
const carrying = (json) => JSON.stringify(ORDINARY).replace('"spec":{', () => `"spec":{"x":${json},`);
const ROOM = SIZE - carrying('').length - 10;

function posts(times, body) {
  const bytes = Buffer.from(body);
  return async (guard, ca) => {
    const answers = await Promise.all(
      Array.from({ length: times }, () => guard.post('/validate', bytes, { ca, agent: false })),
    );
    return answers.map(({ status, json }) => json.response?.auditAnnotations.reason ?? `HTTP ${status}`);
  };
}

/** Sends the start of a request of `length` bytes, and then drops the connection or just waits. */
async function stall(guard, ca, { sent, length, drop }) {
  const socket = connect({ host: '127.0.0.1', port: guard.port, ca });
  await once(socket, 'secureConnect');
  const head = `POST /validate HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;
  socket.on('error', () => {});
  if (length) socket.write(head + ' '.repeat(sent), () => drop && socket.destroy());
  return new Promise((resolve) => {
    socket.once('data', (answer) => resolve(`HTTP ${answer.toString().slice(9, 12)}`, socket.destroy()));
    socket.once('close', () => resolve('closed'));
  });
}

const stalls =
  (times, ...kinds) =>
  (guard, ca) =>
    Promise.all(kinds.flatMap((how) => Array.from({ length: times }, () => stall(guard, ca, how))));

const others = Array.from({ length: 100_000 }, (_, i) => `example.com/f${i}`);
const laden = o.merge(blocked, { metadata: { finalizers: [...others, o.BUCKET_FINALIZER] } });

export const ABUSES = {
  'many 7 MiB bodies at once': posts(30, carrying(`"é${'x'.repeat(ROOM)}"`)),
  'deep nesting': posts(10, carrying('['.repeat(ROOM >> 1) + ']'.repeat(ROOM >> 1))),
  'nesting that the API server allows': posts(10, carrying('['.repeat(9990) + ']'.repeat(9990))),
  'millions of tiny values': posts(10, carrying(`[${'{},'.repeat(ROOM / 3)}0]`)),
  'as many keys as are allowed': posts(
    6,
    carrying(`{${Array.from({ length: 320_000 }, (_, i) => `"${i.toString(36)}é":{}`)}}`),
  ),
  '100,000 finalizers': posts(10, JSON.stringify(o.updating(laden, { metadata: { finalizers: others } }))),
  'dropped connections': stalls(60, { sent: 200_000, length: SIZE, drop: true }),
  'slow bodies and idle connections': stalls(
    60,
    { sent: 10, length: 6000 },
    { sent: 200_000, length: SIZE },
    {},
  ),
};
