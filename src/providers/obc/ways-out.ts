// The ways out of the states in which the library leaves a claim or an ObjectBucket waiting.
import type { Holder, OwnWaysOut } from '../../model/holder.js';
import type { Claim, Named } from '../../model/objects.js';
import {
  deleteCommand,
  kubectlCommand,
  releaseCommand,
  releaseCommands,
  remedy,
  retainCommand,
  type Command,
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
    ...releaseCommands(claim),
  ];
}

export function whileClaimTerminates(
  holder: Holder,
  claim: Claim,
  missingClass: Named | undefined,
): OwnWaysOut {
  const wait = missingClass
    ? `The provisioner cannot finish ${show(claim)} until ${show(missingClass)} is created again. The ObjectBucket's policy then applies, whatever the new class says.`
    : `The provisioner finishes ${show(claim)} at its next try, which may be 17 minutes away.`;
  const finish = remedy(
    `${wait} To finish without it, which keeps the data and leaves the claim's key working:`,
    ...finishByHand(holder, claim),
  );
  if (holder.keepsData)
    return {
      step: missingClass ? 'create its class again, or finish it by hand' : 'wait for the provisioner',
      remedies: [finish],
    };
  const keep = `switch ${show(holder.object)} to Retain before the provisioner purges it`;
  return {
    step: `to keep the data, ${keep}`,
    remedies: [remedy(`To keep the data, ${keep}:`, retainCommand(holder.object)), finish],
  };
}

export function whileOnlyBucketTerminates(holder: Holder, claim: Claim): OwnWaysOut {
  const removeBoth = remedy(
    `It waits for ${show(claim)}, and the bucket works until that is deleted. To remove both and keep the data:`,
    ...retainUnlessKept(holder),
    deleteCommand(claim),
  );
  return { step: `leave it: the bucket works until ${show(claim)} is deleted too`, remedies: [removeBoth] };
}
