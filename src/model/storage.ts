// What buckets stand on: a storage cluster, its volumes, and the workloads that may take those with them.
import type { Cel } from './cel.js';
import type { Common, Named } from './objects.js';
import type { Remedy } from './remedy.js';
import type { ClusterType, LeftoverType, VolumeType, WorkloadType } from './resource-type.js';

/** A storage cluster, a gateway to one, or a handle on one. */
export interface StorageCluster extends Common {
  role: 'cluster';
  type: ClusterType;
  /** The cluster whose deletion also takes this one's buckets. */
  connectsTo: Named<ClusterType> | undefined;
  ownsStorage: boolean;
  /** It shares its buckets with no other storage cluster, here or elsewhere. */
  standsAlone: boolean;
  /** It has its operator claim volumes. */
  claimsVolumes: boolean;
  /** Its retention policy deletes its volumes when it is deleted. */
  deletesVolumes: boolean;
  /** Its data is in its pods, and on no volume. */
  isEphemeral: boolean;
  /** It is one site of several, and the others keep its data when it goes. */
  drains: boolean;
  /** What its type's `destructiveEdits` compare. */
  settings: Readonly<Record<string, string>>;
}

/** A change of a storage cluster that loses data with no delete, or prepares that. */
export interface DestructiveEdit {
  /** For after "This". It holds nothing from the object. */
  does: string;
  /** It is a request to the storage as a whole, which a gateway passes on. */
  isPassedOn?: boolean;
  isMade: (stored: StorageCluster, next: StorageCluster) => boolean;
  mayBeMade: Cel;
}

interface OfStorage extends Common {
  /** Undefined unless it is labelled as a storage cluster's. That cluster may have gone. */
  cluster: Named<ClusterType> | undefined;
  /** What would have the garbage collector delete volumes: its owners, and the events that its retention policy names. */
  goesWith: readonly string[];
}

/** A PersistentVolumeClaim. */
export interface Volume extends OfStorage {
  role: 'volume';
  type: VolumeType;
  /** The PersistentVolume that it is bound to, or ''. */
  boundTo: string;
}

/** A StatefulSet. */
export interface Workload extends OfStorage {
  role: 'workload';
  type: WorkloadType;
  deletesVolumes: boolean;
}

/** What the rules know of a Leftover. */
export interface LeftoverFacts extends Common {
  role: 'leftover';
  type: LeftoverType;
  isReleased: boolean;
  /** Where its bucket is, for as long as it is Released. */
  cluster: Named<ClusterType> | undefined;
  /** The namespace of the object that it records. */
  home: string;
}

export interface StorageWords {
  /** The setting by which a cluster's volumes go with it. */
  deletesVolumes: string;
  /** The setting by which other sites keep its data. */
  drains: string;
  /** How the volumes of a cluster that has gone come to serve their buckets again. */
  reuse: (cluster: Named<ClusterType>) => Remedy;
}
