// A certificate from two files, reloaded when they change.
import { readFileSync } from 'node:fs';
import type { Logger } from 'pino';
import { fileProblem, messageOf, UserError } from '../model/errors.js';
import { faultIn, type CertificateSource, type KeyPair } from './source.js';

// Polled, because the kubelet swaps a symlink above the files, which a watch on them would miss.
const POLL_MS = 1000;

const LABELS = { cert: 'TLS certificate', key: 'TLS key' };

/** `paths` holds the two file names. */
function readPair(paths: KeyPair, known?: KeyPair): KeyPair {
  const read = (part: keyof KeyPair): string => {
    try {
      return readFileSync(paths[part], 'utf8');
    } catch (error) {
      throw new UserError(`cannot read ${LABELS[part]} ${paths[part]}: ${fileProblem(error)}`);
    }
  };
  const pair = { cert: read('cert'), key: read('key') };
  if (pair.cert === known?.cert && pair.key === known.key) return known;
  const fault = faultIn(pair);
  if (fault) throw new UserError(`${LABELS[fault.part]} ${paths[fault.part]} ${fault.problem}`);
  return pair;
}

/** Throws if the files are unusable now. Later faults keep the last good pair. */
export function fileCertificates(paths: KeyPair, log: Logger): CertificateSource {
  let current = readPair(paths);
  let lastFault = '';
  let timer: NodeJS.Timeout | undefined;

  function reload(use: (pair: KeyPair) => void): void {
    try {
      const pair = readPair(paths, current);
      lastFault = '';
      if (pair === current) return;
      use((current = pair));
      log.info('reloaded the TLS certificate');
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== lastFault) log.error({ cause }, 'keeping the last good TLS certificate');
      lastFault = cause;
    }
  }

  return {
    start(use) {
      use(current);
      timer = setInterval(reload, POLL_MS, use).unref();
    },
    ready: () => true,
    stop: () => clearInterval(timer),
  };
}
