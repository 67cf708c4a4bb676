// What still saves data when its storage goes. Retain on a bucket does not.
import type { Stakes } from '../../impact/stakes.js';
import type { StorageEnding } from '../../impact/storage.js';
import { GUARD_NAME } from '../../model/names.js';
import type { Named } from '../../model/objects.js';
import { kubectlCommand, remedy, type Remedy } from '../../model/remedy.js';
import type { Volume } from '../../model/storage.js';
import { show } from '../../text/line.js';
import { firstFew, type Few } from './first-few.js';

const RETAIN = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });
const MOST_COMMANDS = 24;

export const firstAtStake = (data: Stakes['data']): Few<Named> => firstFew<Named>(data, (item) => item);

/** `lead` starts the sentence. */
export function retainVolumesRemedy(volumes: Volume[], lead: string): Remedy {
  const bound = volumes.flatMap(({ boundTo }) => boundTo || []).sort();
  const say = `${lead}, set persistentVolumeReclaimPolicy: Retain on the PersistentVolumes behind the PVCs`;
  if (bound.length === 0) return remedy(`${say}.`);
  const some =
    bound.length > MOST_COMMANDS
      ? `. These are the first ${String(MOST_COMMANDS)} of ${String(bound.length)}`
      : '';
  const patch = [`--field-manager=${GUARD_NAME}`, '--type=merge', '-p', RETAIN];
  return remedy(
    `${say}${some}:`,
    ...bound
      .slice(0, MOST_COMMANDS)
      .map((name) => kubectlCommand('patch', 'persistentvolume', name, ...patch)),
  );
}

/** What to do before anything else, for a bucket on that storage. */
export function saveDataRemedies(storage: StorageEnding | undefined): Remedy[] {
  if (!storage) return [];
  if (storage.fate === 'kept')
    return [
      remedy(
        `First copy the data elsewhere over S3, if that still answers: nothing serves it once ${show(storage)} has gone, Retain or not. Its PVCs are kept, but a cluster that is created again refuses them.`,
      ),
    ];
  const lead = `The volumes of ${show(storage)} are going, and Retain on a bucket does not save its data. To keep the disks`;
  return [
    retainVolumesRemedy(storage.volumes, lead),
    remedy('Then copy the data elsewhere over S3, if that still answers.'),
  ];
}
