// The ways out of the states in which the library leaves a claim or an ObjectBucket waiting.
import type { Holder } from '../../model/holder.js';
import type { Claim, Named } from '../../model/objects.js';
import {
  deleteCommand,
  kubectlCommand,
  releaseCommand,
  remedy,
  retainCommand,
  type Command,
  type Remedy,
} from '../../model/remedy.js';
import { show } from '../../text/line.js';

export const FINALIZER = 'objectbucket.io/finalizer';

const retainUnlessKept = ({ keepsData, object }: Holder): Command[] =>
  keepsData ? [] : [retainCommand(object)];

/** The claim's Secret and ConfigMap have the finalizer too, and would hold up their namespace. */
export function releaseCredentials({ namespace, name }: Claim): Command {
  const patch = JSON.stringify({ metadata: { '$deleteFromPrimitiveList/finalizers': [FINALIZER] } });
  return kubectlCommand('-n', namespace, 'patch', 'secret,configmap', name, '-p', patch);
}

function finishByHand(holder: Holder, claim: Claim): Command[] {
  const { object } = holder;
  const release = object.finalizers.includes(FINALIZER) ? [releaseCommand(object)] : [];
  return [
    ...retainUnlessKept(holder),
    ...(object.terminating ? [] : [deleteCommand(object)]),
    ...release,
    releaseCredentials(claim),
    releaseCommand(claim),
  ];
}

export function whileClaimTerminates(
  holder: Holder,
  claim: Claim,
  missingClass: Named | undefined,
): Remedy[] {
  const keep = remedy(
    `To keep the data, switch ${show(holder.object)} to Retain before the provisioner purges it:`,
    retainCommand(holder.object),
  );
  const wait = missingClass
    ? `The provisioner cannot finish ${show(claim)} until ${show(missingClass)} is created again. The ObjectBucket's policy then applies, whatever the new class says.`
    : `The provisioner finishes ${show(claim)} at its next try, which may be 17 minutes away.`;
  return [
    ...(holder.keepsData ? [] : [keep]),
    remedy(
      `${wait} To finish without it, which keeps the data and leaves the claim's key working:`,
      ...finishByHand(holder, claim),
    ),
  ];
}

export function whileOnlyBucketTerminates(holder: Holder, claim: Claim): Remedy[] {
  return [
    remedy(
      `It waits for ${show(claim)}, and the bucket works until that is deleted. To remove both and keep the data:`,
      ...retainUnlessKept(holder),
      deleteCommand(claim),
    ),
  ];
}
