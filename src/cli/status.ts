// `status`: every guarded object that is terminating.
import { hasStatus, type ApiError } from '../cluster/api.js';
import { adviceFor, describeState } from '../diagnose/advice.js';
import { GUARDED_KINDS } from '../model/kinds.js';
import { bucketIdOf } from '../model/objects.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { printable, showName } from '../policy/messages/text.js';
import { terminatingObjects, type Terminating } from '../policy/terminating.js';
import { connect, type ClusterOptions, type Connection } from './connection.js';
import { paintState, print, table } from './terminal.js';

export interface StatusOptions extends ClusterOptions {
  output: 'text' | 'json';
}

export async function status(options: StatusOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const namespace = options.allNamespaces ? undefined : connection.namespace;
  const found = await collect(connection, namespace);
  const age = ({ object }: Terminating): number => waited(object, connection.context.now);
  found.sort((a, b) => age(b) - age(a));

  if (options.output === 'json') {
    const items = found.map((item) => {
      const { object, standing } = item;
      const { kind, name } = object;
      return {
        kind,
        namespace: object.namespace,
        name,
        state: standing.state,
        stall: standing.stall,
        ageSeconds: Math.floor(age(item) / 1000),
        bucketId: bucketIdOf(object),
        nextStep: describeState(object, standing).next,
        commands: adviceFor(object, standing, connection.context)[0]?.run.map(connection.aim) ?? [],
      };
    });
    print(JSON.stringify({ items }, undefined, 2));
    return 0;
  }

  const first = found.find(({ standing }) => standing.state === 'Blocked') ?? found[0];
  if (!first) {
    const [where, next] = namespace
      ? [`in namespace ${namespace}`, 'status -A']
      : ['in any namespace', 'doctor'];
    print(`No guarded object is terminating ${where}.`, '', 'Next:', `  ${connection.command(next)}`);
    return 0;
  }
  const rows = found.map((item) => {
    const { object, standing } = item;
    return [
      object.namespace || '-',
      object.kind,
      showName(object.name),
      paintState(standing.state),
      formatDuration(age(item)),
      describeState(object, standing).next,
    ];
  });
  print(...table([['NAMESPACE', 'KIND', 'NAME', 'STATE', 'AGE', 'NEXT STEP'], ...rows]));
  print('', 'Next:', `  ${connection.command('explain', first.object)}`);
  return 0;
}

/** Someone confined to a namespace may not list Buckets, and still gets the rest. */
async function collect({ context }: Connection, namespace: string | undefined): Promise<Terminating[]> {
  const found: Terminating[] = [];
  const forbidden: [string, ApiError][] = [];
  for (const kind of GUARDED_KINDS) {
    try {
      for await (const item of terminatingObjects(context, namespace, [kind])) found.push(item);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      forbidden.push([kind, error]);
    }
  }
  if (forbidden[0] && forbidden.length === GUARDED_KINDS.length) throw forbidden[0][1];
  for (const [kind, { message }] of forbidden)
    console.error(`warning: no ${kind} is shown: ${printable(message)}`);
  return found;
}
