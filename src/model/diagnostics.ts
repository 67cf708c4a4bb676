// What `status`, `explain` and `doctor` ask of one bucket API. The server never loads the answers.
import type { Checkup } from './checkup.js';
import type { Json } from './json.js';
import type { Bucket, Ref, Resource } from './objects.js';
import type { Policy } from './policy.js';
import type { Remedy } from './remedy.js';
import type { ResourceType } from './resource-type.js';
import type { World } from './view.js';
import type { ControllerWorkload } from './workloads.js';

/** Reads what the inventory does not hold, as the command's user. */
export interface ClusterReader {
  isServed(type: ResourceType): Promise<boolean>;
  find(apiVersion: string, plural: string, ref: Partial<Ref>): Promise<Json | undefined>;
  /** Gives each object to `take`. Resolves to why they could not be listed, if so. */
  each(
    apiVersion: string,
    plural: string,
    take: (object: Json) => void,
    scope?: { namespace?: string; fieldSelector?: string },
  ): Promise<string | undefined>;
}

/** An entry for the provider's list in the policy: a new one, or one in the place of its namesake. */
export interface Proposal {
  /** Null stands for a ServiceAccount that was not found. */
  entry: { name: string } & Record<string, string | boolean | null>;
  /** What a field rests on, where that is no proof. */
  guess?: { field: string; text: string };
  /** The reason for a field's value. */
  why?: { field: string; text: string };
}

export interface ApiCheckups {
  checkups: Checkup[];
  proposals: Proposal[];
  /** The policy covers some of the buckets that this API could have here. */
  coversAny: boolean;
  /** Those that have to run as an account in the policy's `controllers`. */
  controllers: ControllerWorkload[];
}

/** What only the provider can say of an object. */
export interface Remark {
  /** A few words, for the object's line in `status` and `explain`. */
  text: string;
  /** `explain` puts these before the ways out. */
  remedies?: Remedy[];
  /** The object is live, but has failed. `status` lists it, with this as its next step. */
  failure?: string;
}

export interface Diagnostics {
  /** The policy's list of this API's drivers. */
  policyKey: keyof Policy;
  /** For `doctor`, in a cluster that serves any of the provider's types. */
  examine(reader: ClusterReader, policy: Policy): Promise<ApiCheckups>;
  /** What to add to the policy for a driver that it does not list. `driver` may be '', and `doctor` is that command. */
  howToCover?(driver: string, doctor: string): string;
  remark?(object: Resource, world: World & { now: number }): Remark | undefined;
  /** For `explain`: what a terminating bucket's controller has said elsewhere than in its status. */
  evidence?(bucket: Bucket, isBlocked: boolean, reader: ClusterReader): Promise<Remedy[]>;
  /** What mends another webhook's refusal of Retain. `step` says it in a few words. */
  mendRefusal?(refusal: string, bucket: Bucket): { step: string; remedies: Remedy[] } | undefined;
}
