// `status`: every guarded object that is terminating, or with --leftovers what has been left behind.
import { hasStatus } from '../cluster/api.js';
import { isServed } from '../cluster/discovery.js';
import { adviceFor, firstCommands, nextStep } from '../commands/diagnose/advice.js';
import { isStuckClaim, stuckClaim, stuckGuarded, type Stuck } from '../commands/diagnose/cosi/stuck.js';
import { howToCover, unlistedAmong } from '../commands/diagnose/cosi/unlisted.js';
import { retainObstacles } from '../commands/diagnose/retain-trial.js';
import { terminatingObjects, type Terminating } from '../impact/terminating.js';
import { spell } from '../messages/commands.js';
import { bucketIdOf, homeNamespace, type Resource } from '../model/objects.js';
import { guardCommand, type Command, type Remedy } from '../model/remedy.js';
import { waited, type Stall, type State } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { withContext } from '../policy/evaluate.js';
import { COSI_V1ALPHA1 } from '../providers/cosi-v1alpha1/index.js';
import { V1ALPHA1_CLAIM } from '../providers/cosi-v1alpha1/resources.js';
import { GUARDED_TYPES } from '../providers/index.js';
import { printable, showName } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { connect, type ClusterOptions, type Connection } from './connection.js';
import { printLeftovers } from './leftovers.js';
import { count, paintState, print, table } from './terminal.js';

export interface StatusOptions extends ClusterOptions {
  output: 'text' | 'json';
  leftovers?: boolean;
}

export async function status(options: StatusOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const namespace = options.allNamespaces ? undefined : connection.namespace;
  if (options.leftovers) {
    await printLeftovers(connection, namespace, options.output);
    return 0;
  }
  const found = await rowsOf(await collect(connection, namespace), connection, namespace);
  const age = ({ object }: Row): number => waited(object, connection.setting.now);
  found.sort((a, b) => age(b) - age(a));
  await warnOfUnlisted(connection, namespace);

  if (options.output === 'json') {
    const items = found.map((item) => {
      const { object, state, stall, step, commands } = item;
      return {
        kind: object.type.kind,
        namespace: object.namespace,
        name: object.name,
        state,
        stall,
        ageSeconds: Math.floor(age(item) / 1000),
        bucketId: bucketIdOf(object),
        nextStep: step,
        commands: commands.map((command) => spell(command, connection.spelling)),
      };
    });
    print(safeJson({ items }, 2));
    return 0;
  }

  const first = found.find(({ state }) => state === 'Blocked') ?? found[0];
  if (!first) {
    const [where, next] = namespace
      ? [`in namespace ${namespace}`, ['status', '-A']]
      : ['in any namespace', ['doctor']];
    print(
      `No guarded object is terminating ${where}.`,
      '',
      'Next:',
      `  ${spell(guardCommand(...next), connection.spelling)}`,
    );
    return 0;
  }
  const rows = found.map((item) => {
    const { object, state, step } = item;
    return [
      object.namespace || '-',
      object.type.kind,
      showName(object.name),
      paintState(state),
      formatDuration(age(item)),
      step,
    ];
  });
  print(...table([['NAMESPACE', 'KIND', 'NAME', 'STATE', 'AGE', 'NEXT STEP'], ...rows]));
  print(
    '',
    'Next:',
    `  ${spell({ do: 'guard', args: ['explain'], object: first.object }, connection.spelling)}`,
  );
  return 0;
}

type Item = Terminating & { remedies: Remedy[]; stuck: Stuck | undefined };

interface Row {
  object: Resource;
  state: State;
  stall?: Stall;
  step: string;
  commands: Command[];
}

async function rowsOf(
  items: Item[],
  { api, setting }: Connection,
  namespace: string | undefined,
): Promise<Row[]> {
  const obstacles = await retainObstacles(items, api, setting);
  const guarded = items.map(({ object, assessment, remedies, stuck }) => {
    const obstacle = obstacles.get(object);
    const step = stuck
      ? [obstacle?.step, stuck.step].filter(Boolean).join(', then ')
      : nextStep(object, assessment, obstacle);
    const commands = firstCommands(stuck?.remedies ?? remedies, obstacle);
    return { object, state: (stuck ?? assessment).state, stall: assessment.stall, step, commands };
  });
  const { value: claims, stale } = await withContext(setting, (context) => {
    const { value, stale } = context.view.checking(() => context.view.list(V1ALPHA1_CLAIM, namespace));
    const stuck = value.filter((claim) => isStuckClaim(claim, context));
    return { stale, value: stuck.map((object) => ({ object, ...stuckClaim(object, context) })) };
  });
  if (stale && (await isServed(api, V1ALPHA1_CLAIM)))
    console.error(`warning: no ${stale.type.kind} is shown: ${printable(stale.cause.message)}`);
  return [...guarded, ...claims.map((claim) => ({ ...claim, commands: firstCommands(claim.remedies) }))];
}

async function warnOfUnlisted(
  { setting, spelling }: Connection,
  namespace: string | undefined,
): Promise<void> {
  const unlisted = await withContext(setting, (context) => {
    const terminating = COSI_V1ALPHA1.types
      .flatMap((type): Resource[] => context.view.list(type, type.namespaced ? namespace : undefined))
      .filter(
        (object) => object.terminating && (namespace === undefined || homeNamespace(object) === namespace),
      );
    return unlistedAmong(terminating, context);
  });
  for (const [driver, { length }] of unlisted)
    console.error(
      `warning: not covered, and not shown: ${count(length, 'terminating object')}. ${howToCover(driver, spell(guardCommand('doctor'), spelling))}`,
    );
}

/** Someone confined to a namespace may not list Buckets, and still gets the rest. */
async function collect(connection: Connection, namespace: string | undefined): Promise<Item[]> {
  const { api, setting, policyAssumed } = connection;
  const listings = await withContext(setting, (context) =>
    GUARDED_TYPES.map((type) => ({
      type,
      failure: context.view.checking(() => context.view.list(type, type.namespaced ? namespace : undefined))
        .stale?.cause,
      // Of any driver, because the policy decides which are shown.
      anyTerminating: context.view
        .list(type, type.namespaced ? namespace : undefined)
        .some(
          (object) => object.terminating && (namespace === undefined || homeNamespace(object) === namespace),
        ),
      items: terminatingObjects(type, context, namespace).map((item) => ({
        ...item,
        remedies: adviceFor(item.object, item.assessment, context),
        stuck: stuckGuarded(item.object, item.assessment, context),
      })),
    })),
  );
  for (const { failure } of listings) {
    if (failure && (!hasStatus(failure, 403) || listings.every((listing) => listing.failure))) throw failure;
  }
  for (const { type, failure } of listings) {
    // RBAC refuses a list even of what the cluster does not have.
    if (failure && (await isServed(api, type)))
      console.error(`warning: no ${type.kind} is shown: ${printable(failure.message)}`);
  }
  if (policyAssumed !== undefined && listings.some(({ anyTerminating }) => anyTerminating)) {
    console.error(
      `warning: the default policy was assumed, because ${printable(policyAssumed)}. The installed one may cover other drivers, or allow forcing at another time`,
    );
  }
  return listings.flatMap(({ items }) => items);
}
