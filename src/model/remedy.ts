// What someone can do about a finding, as data. messages/commands.ts spells it for a shell.
import type { Json } from './json.js';
import type { Claim, Named, Resource } from './objects.js';
import type { BucketType } from './resource-type.js';

export type Command =
  | { do: 'retain'; object: Named<BucketType> }
  /** A merge patch. */
  | { do: 'patch'; object: Named; patch: Json }
  /** `release` removes the guarded finalizers, and `force` gives a reason as well. */
  | { do: 'release' | 'force'; object: Resource }
  | { do: 'delete' | 'describe' | 'show'; object: Named }
  | { do: 'can-i'; verb: string; object: Named }
  | { do: 'create' | 'apply'; manifest: Json }
  /** Any other use of a program that has to be aimed at a cluster. Each argument is one word. */
  | { do: 'kubectl' | 'helm'; args: string[] }
  /** One of our own commands. The object comes after the first argument. */
  | { do: 'guard'; args: string[]; object?: Named }
  /** A line for a shell, already quoted, that runs some other program. */
  | string;

/** One way out: a sentence, and the commands to run in order. */
export interface Remedy {
  say: string;
  run: Command[];
  /** It is the approval that `unprotect: two-person` asks for. */
  needsSecondPerson?: boolean;
  /** It offers `rescue` untried. A command that can try the rescue leaves this out. */
  isRescue?: boolean;
}

export const remedy = (say: string, ...run: Command[]): Remedy => ({ say, run });

export const retainCommand = (object: Named<BucketType>): Command => ({ do: 'retain', object });
export const releaseCommand = (object: Resource): Command => ({ do: 'release', object });
export const deleteCommand = (object: Named): Command => ({ do: 'delete', object });
export const describeCommand = (object: Named): Command => ({ do: 'describe', object });
export const showCommand = (object: Named): Command => ({ do: 'show', object });
export const kubectlCommand = (...args: string[]): Command => ({ do: 'kubectl', args });
export const guardCommand = (...args: string[]): Command => ({ do: 'guard', args });
export const explainCommand = (object: Named): Command => ({ do: 'guard', args: ['explain'], object });
export const rescueCommand = (object: Named): Command => ({ do: 'guard', args: ['rescue'], object });

/** For a claim that its controller will not finish, and so not the objects that it made for it either. */
export const releaseCommands = (claim: Claim): Command[] =>
  [claim.type.releaseOwned?.(claim) ?? [], releaseCommand(claim)].flat();

/** The bucket that the command switches to Retain, if it does that. */
export const retainedBy = (command: Command): Named<BucketType> | undefined =>
  typeof command === 'object' && command.do === 'retain' ? command.object : undefined;

/** The objects that a remedy's commands act on. */
export function objectsOf({ run }: Remedy): Named[] {
  return run.flatMap(
    (command) => (typeof command === 'object' && 'object' in command && command.object) || [],
  );
}
