// The edits of a GarageCluster that lose data. The operator's own webhook allows them all.
import { differs, field, quote } from '../../model/cel.js';
import { at, textAt, type Json } from '../../model/json.js';
import type { DestructiveEdit } from '../../model/storage.js';
import { GARAGE_GROUP } from './operator.js';

const ENGINE = ['spec', 'database', 'engine'];
const FACTOR = ['spec', 'replication', 'factor'];
const RETENTION = ['spec', 'storage', 'pvcRetentionPolicy'];
const ANNOTATIONS = ['metadata', 'annotations'];

/** With the defaults filled in, so that writing a default out changes nothing. */
export function readSettings(cluster: Json): Record<string, string> {
  const request = (name: string): string => {
    const value = textAt(cluster, ...ANNOTATIONS, `${GARAGE_GROUP}/${name}`);
    return value === 'false' ? '' : value;
  };
  const factor = at(cluster, ...FACTOR);
  const allowsMissing = request('allow-missing-data');
  return {
    engine: textAt(cluster, ...ENGINE) || 'lmdb',
    factor: String(typeof factor === 'number' ? factor : 3),
    whenDeleted: textAt(cluster, ...RETENTION, 'whenDeleted'),
    whenScaled: textAt(cluster, ...RETENTION, 'whenScaled'),
    'purge-blocks': request('purge-blocks'),
    'purge-cluster-layout': request('purge-cluster-layout'),
    'allow-missing-data': allowsMissing,
    // By itself it waits for the data to move.
    'skip-dead-nodes': allowsMissing && request('skip-dead-nodes'),
  };
}

const retention = (key: string, when: string): DestructiveEdit => ({
  does: `has its PVCs deleted when ${when} (pvcRetentionPolicy.${key})`,
  isMade: (stored, next) => next.settings[key] === 'Delete' && stored.settings[key] !== 'Delete',
  mayBeMade: differs(RETENTION),
});

// The operator takes such an annotation off once it has acted, so few other writes come with one.
const HAS_REQUEST = `${field('object', ANNOTATIONS, '{}')}.exists(k, k.matches(${quote('/(purge-|allow-missing-data)')}))`;

const annotation = (name: string, does: string): DestructiveEdit => ({
  does: `${does} (${name})`,
  isPassedOn: true,
  isMade: (stored, next) => !['', stored.settings[name]].includes(next.settings[name]),
  mayBeMade: HAS_REQUEST,
});

export const DESTRUCTIVE_EDITS: DestructiveEdit[] = [
  {
    does: 'changes its database engine, so Garage starts empty',
    isMade: (stored, next) => stored.settings.engine !== next.settings.engine,
    mayBeMade: differs(ENGINE),
  },
  annotation('purge-blocks', 'deletes every object that uses those blocks'),
  { ...annotation('purge-cluster-layout', 'deletes its layout on disk'), isPassedOn: false },
  annotation('allow-missing-data', 'gives up data that has not moved off dead nodes'),
  annotation('skip-dead-nodes', 'gives up data that has not moved off dead nodes'),
  {
    does: 'lowers its replication factor, so fewer copies are kept',
    isMade: (stored, next) => Number(next.settings.factor) < Number(stored.settings.factor),
    mayBeMade: differs(FACTOR),
  },
  retention('whenDeleted', 'it or a StatefulSet is deleted'),
  retention('whenScaled', 'it is scaled down'),
];
