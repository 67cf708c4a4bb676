// Every guarded object that is being deleted, with its state.
import { GUARDED_KINDS } from '../model/kinds.js';
import type { Guarded } from '../model/objects.js';
import { isOurs } from '../model/relations.js';
import type { Context } from './request.js';
import { standingOf, type Standing } from './standing.js';

export interface Terminating {
  object: Guarded;
  standing: Standing;
}

// COSI objects each take a look-up. This many at once is quick without crowding out the verdicts' own.
const AT_ONCE = 8;

export async function* terminatingObjects(
  context: Context,
  namespace?: string,
  kinds = GUARDED_KINDS,
): AsyncIterable<Terminating> {
  const { cluster, policy } = context;
  const assess = async (object: Guarded): Promise<Terminating> => ({
    object,
    standing: await standingOf(object, context),
  });
  // A COSI Bucket has no namespace, but people look for it where its claim is.
  const home = (object: Guarded): string => (object.kind === 'Bucket' ? object.claim : object).namespace;
  for (const kind of kinds) {
    for await (const page of cluster.list(kind, { namespace })) {
      const objects = page.filter(
        (object) =>
          object.terminating &&
          isOurs(object, policy.cosiDrivers) &&
          home(object) === (namespace ?? home(object)),
      );
      for (let i = 0; i < objects.length; i += AT_ONCE)
        yield* await Promise.all(objects.slice(i, i + AT_ONCE).map(assess));
    }
  }
}
