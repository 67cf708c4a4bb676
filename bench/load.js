// A closed-loop load on keep-alive TLS connections. It writes prepared bytes to raw sockets, because Node's
// HTTP client would be slower than the servers that it measures.
import { once } from 'node:events';
import { connect } from 'node:tls';
import { cpuSeconds, quantile } from './measure.js';

const CONNECTIONS = 16;

/** Sends `count` requests, and fails unless each is answered with a denial. */
export async function load({ server, port, path, ca }, body, count) {
  const head = `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n`;
  const request = Buffer.from(head + body);
  const sockets = Array.from({ length: CONNECTIONS }, () =>
    connect({ host: '127.0.0.1', port, ca }).setNoDelay(),
  );
  await Promise.all(sockets.map((socket) => once(socket, 'secureConnect')));

  const latencies = new Float64Array(count);
  let sent = 0;
  const drive = (socket) =>
    new Promise((resolve, reject) => {
      let index, started, answer;
      const next = () => {
        if (sent === count) return resolve(socket.destroy());
        [index, started, answer] = [sent++, performance.now(), ''];
        socket.write(request);
      };
      socket.on('error', reject).on('end', () => reject(new Error('the server closed a connection')));
      socket.on('data', (chunk) => {
        answer += chunk.latin1Slice();
        const length = /content-length: (\d+)/i.exec(answer)?.[1];
        if (length === undefined || answer.length < answer.indexOf('\r\n\r\n') + 4 + Number(length)) return;
        if (!answer.includes('"allowed":false')) return reject(new Error(`not a denial: ${answer}`));
        latencies[index] = performance.now() - started;
        next();
      });
      next();
    });

  const [cpu, started] = [cpuSeconds(server), performance.now()];
  await Promise.all(sockets.map(drive));
  const seconds = (performance.now() - started) / 1000;
  return {
    rate: count / seconds,
    perCpuSecond: count / (cpuSeconds(server) - cpu),
    p99: quantile(latencies, 0.99),
  };
}
