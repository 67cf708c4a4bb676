// The Event, the count and the log line of a forced teardown.
import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { apiPath } from '../cluster/paths.js';
import { GUARD_NAME } from '../model/names.js';
import { objectKey } from '../model/objects.js';
import { apiVersionOf } from '../model/resource-type.js';
import { formatDuration } from '../model/time.js';
import type { ForcedTeardown } from '../policy/finding.js';
import { capitalize, printable } from '../text/printable.js';
import { remainsOf } from '../policy/rules/forced-teardown.js';
import { RecentMap } from '../records/recent-map.js';
import { logFailure } from './faults.js';
import type { Metrics } from './metrics.js';

// An access can be forced one finalizer at a time. Remembering this many objects covers that amply.
const REMEMBERED = 1000;

/** The API server limits a note to 1,024 bytes, so each piece of other people's text gets a share. */
function excerpt(text: string, bytes: number): string {
  const encoded = Buffer.from(printable(text.slice(0, 1024).replace(/\s+/g, ' ')));
  if (encoded.length <= bytes) return encoded.toString();
  return `${encoded.toString('utf8', 0, bytes - 3).replace(/\uFFFD$/, '')}...`;
}

function teardownNote({ object, stall, waited, who, why }: ForcedTeardown): string {
  const { storage, operator } = object.type.words;
  const error = object.report.lastError === '' ? 'none' : excerpt(object.report.lastError, 260);
  return [
    `${excerpt(who, 200)} forced the teardown (${stall}) after waiting ${formatDuration(waited)}.`,
    `${capitalize(storage)} may still hold ${excerpt(remainsOf(object), 140)}.`,
    `Their reason: "${excerpt(why, 260)}".`,
    `${capitalize(operator)}'s last error: ${error}`,
  ].join(' ');
}

/** Returns false if it is already there. Its name comes from the UID, so replicas cannot both write one. */
async function writeTeardownEvent(api: KubeApi, teardown: ForcedTeardown): Promise<boolean> {
  const { type, namespace, name, uid } = teardown.object;
  const digest = createHash('sha256').update(uid).digest('hex').slice(0, 16);
  const body = {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.teardown-${digest}` },
    eventTime: new Date().toISOString().replace('Z', '000Z'),
    type: 'Warning',
    reason: 'TeardownForced',
    action: 'ForceTeardown',
    reportingController: GUARD_NAME,
    reportingInstance: hostname().slice(0, 128),
    regarding: { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name, uid },
    note: teardownNote(teardown),
  };
  const create = (into: string): Promise<unknown> =>
    api.call('POST', apiPath('events.k8s.io/v1', 'events', { namespace: into }), { body });
  try {
    await create(namespace || 'default').catch((error: unknown) => {
      // A namespace that is terminating, or gone by now, accepts no Event.
      if (hasStatus(error, 403) || hasStatus(error, 404)) return create('default');
      throw error;
    });
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    throw error;
  }
}

export class TeardownAnnouncer {
  /** By UID. */
  private readonly announced = new RecentMap<Promise<void>>(REMEMBERED);

  constructor(
    private readonly api: KubeApi,
    private readonly log: Logger,
    private readonly metrics: Metrics,
  ) {}

  announce(teardown: ForcedTeardown): void {
    const { uid } = teardown.object;
    if (!this.announced.has(uid)) this.announced.set(uid, this.write(teardown));
  }

  async idle(): Promise<void> {
    await Promise.all(this.announced.values());
  }

  private async write(teardown: ForcedTeardown): Promise<void> {
    const { object, stall } = teardown;
    const fields = { object: objectKey(object), objectUid: object.uid };
    const isFirst = await writeTeardownEvent(this.api, teardown).catch((error: unknown) => {
      logFailure(this.log, 'cannot write the TeardownForced Event', error, fields);
      return true;
    });
    if (!isFirst) return;
    this.metrics.forcedTeardowns.inc({ namespace: object.namespace, name: object.name, reason: stall });
    this.log.warn({ ...fields, note: teardownNote(teardown) }, 'teardown forced');
  }
}
