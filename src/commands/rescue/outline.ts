// A rescue as its user sees it: the steps, what to know first, and what is left to do afterwards.
import type { Json } from '../../model/json.js';
import type { Remedy } from '../../model/remedy.js';
import { credentialsNote } from './credentials.js';
import type { RescueRun } from './let-go.js';
import { showPart, specOf, type RescuePlan } from './plan.js';
import type { Rescuer } from './refusal.js';

export interface RescueStep {
  say: string;
  carryOut: (run: RescueRun) => Promise<unknown>;
}

/** A bucket that has its objects again. */
export interface Rescued {
  say: string;
  /** Why its data may be gone all the same. */
  caution?: string;
  /** What belongs in Git now. */
  commit: { object: string; apiVersion: string; spec: Json };
  credentials?: string;
}

export interface Rescue {
  title: string;
  /** What it costs, for before the steps. */
  costs: string[];
  steps: RescueStep[];
  /** What else to know before saying yes. */
  lists: { title: string; items: Remedy[] }[];
  /** Why the data may be gone even if every step succeeds. */
  cautions: string[];
  manifests: Json[];
  /** The files that a later run goes on from, and how to write them. That comes before the steps. */
  files: string[];
  save: () => void;
  /** How to finish without this command. */
  byHand: Remedy[];
  /** For after the steps, also if they fail. */
  rescued: Rescued[];
}

export async function rescuedBy(plan: RescuePlan, { api, setting }: Rescuer): Promise<Rescued> {
  const { home } = plan;
  const caution = plan.adopter.caution?.(plan.bucket, setting.policy);
  return {
    say: `${showPart(home)} ${caution ? 'exists again. Its data has not been checked.' : 'is back.'}`,
    caution,
    commit: { object: showPart(home), apiVersion: home.kind.apiVersion, spec: specOf(home, plan.pinned) },
    credentials: await credentialsNote(plan, api),
  };
}
