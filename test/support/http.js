import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import tls from 'node:tls';

/** One request. `json` is the parsed answer, if it is JSON. */
export function send(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith('https') ? https : http).request(url, options, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
      response.on('error', reject).on('end', () => {
        const isJson = response.headers['content-type']?.includes('json');
        const warnings = response.headersDistinct.warning ?? [];
        resolve({
          status: response.statusCode,
          headers: response.headers,
          warnings,
          text,
          json: isJson && JSON.parse(text),
        });
      });
    });
    request.on('error', reject);
    request.end(
      body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    );
  });
}

/** The sum of a Prometheus metric's samples that have these labels. */
export function sumMetric(text, name, labels = {}) {
  const wanted = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
  return text
    .split('\n')
    .filter(
      (line) =>
        (line.startsWith(`${name}{`) || line.startsWith(`${name} `)) && wanted.every((l) => line.includes(l)),
    )
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** The certificate that a new connection is served, which must verify against `ca`. */
export async function servedCertificate(port, ca) {
  const socket = tls.connect({ host: '127.0.0.1', port, ca, servername: 'bucket-guard.bucket-guard.svc' });
  await once(socket, 'secureConnect');
  const certificate = socket.getPeerX509Certificate();
  socket.destroy();
  return certificate;
}
