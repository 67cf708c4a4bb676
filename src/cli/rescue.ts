// `rescue`: asks, shows progress, and says how to finish if it is cut short.
import { createInterface } from 'node:readline';
import { isV1alpha1 } from '../commands/diagnose/cosi/api.js';
import { credentialsNote } from '../commands/rescue/credentials.js';
import {
  destinationOf,
  rescueCommand,
  RescueRefused,
  type Plan,
  type Subject,
} from '../commands/rescue/plan.js';
import { prepareRescue } from '../commands/rescue/prepare.js';
import { saveRecord } from '../commands/rescue/record.js';
import { Rescue, SILENCE_MS } from '../commands/rescue/rescue.js';
import { spell } from '../messages/commands.js';
import { messageOf, UserError } from '../model/errors.js';
import { GUARD_NAME } from '../model/names.js';
import { refKey, type Bucket, type Claim, type Ref } from '../model/objects.js';
import { describeCommand, kubectlCommand, releaseCommand } from '../model/remedy.js';
import { apiVersionOf } from '../model/resource-type.js';
import { formatDuration } from '../model/time.js';
import { show } from '../text/line.js';
import { printable, showName } from '../text/printable.js';
import { safeYaml } from '../text/serialize.js';
import {
  connect,
  findTarget,
  NotInAnyNamespace,
  type ClusterOptions,
  type Connection,
} from './connection.js';
import { paint, print } from './terminal.js';

export interface RescueOptions extends ClusterOptions {
  yes?: boolean;
  dryRun?: boolean;
  timeout: number;
  to?: Ref;
}

const PROGRESS_MS = 5000;
const LEFTOVER = /^leftovers?(?:(?:\.v1alpha1)?\.bucket-guard\.internal)?\/([^/]+)$/i;
const OWN_COMMAND = new RegExp(`^${GUARD_NAME} (.*)$`, 'gm');

export async function rescue(words: string[], options: RescueOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const subject = await findSubject(words, options, connection);
  let plan: Plan;
  try {
    plan = await prepareRescue(subject, connection.api, connection.setting, { folder: '.', to: options.to });
  } catch (error) {
    if (!(error instanceof RescueRefused)) throw error;
    const name = 'leftover' in subject ? `Leftover ${showName(subject.leftover)}` : show(subject);
    console.error(
      `error: cannot rescue ${name}: ${aimed(error.message, connection).replaceAll('\n', '\n  ')}`,
    );
    return 1;
  }

  const again = (verb: string): string =>
    aimed(rescueCommand(subject, repeatedFlags(subject, options), verb), connection);
  print(...describe(plan));
  if (options.dryRun) {
    print(
      '',
      [plan.manifest, ...(plan.claim ? [plan.claim.manifest] : [])]
        .map((manifest) => safeYaml(manifest))
        .join('---\n'),
      'This was a dry run: nothing was saved or changed. Next:',
      `  ${again('rescue')}`,
    );
    return 0;
  }
  if (!options.yes && !(await confirm('Go ahead? [y/N] '))) {
    print('Nothing was changed. To go ahead without being asked, add --yes.');
    return 1;
  }
  await carryOut(plan, options, connection, again('rescue --yes'));
  await sayWhatIsLeft(plan, connection);
  return 0;
}

async function findSubject(
  words: string[],
  options: RescueOptions,
  connection: Connection,
): Promise<Subject> {
  const leftover = LEFTOVER.exec(words.join('/'))?.[1];
  if (leftover !== undefined) return { leftover };
  return findTarget(words, options, connection).catch((error: unknown) => {
    if (error instanceof NotInAnyNamespace) return error.target;
    throw error;
  });
}

function repeatedFlags(subject: Subject, { to }: RescueOptions): string {
  const anywhere = 'type' in subject && subject.type.namespaced && subject.namespace === '';
  return `${anywhere ? '-A ' : ''}${to ? `--to ${refKey(to)} ` : ''}`;
}

function aimed(text: string, { spelling: { program, flags } }: Connection): string {
  return text
    .replace(/^ *(?:echo '.*' \| )?kubectl(?= )(?! bucket-guard)/gm, (start) => start + flags.kubectl)
    .replace(OWN_COMMAND, (_, words: string) => `${program} ${words}${flags.kubectl}`);
}

function describe(plan: Plan): string[] {
  const destination = destinationOf(plan);
  const { type } = destination;
  const old = { ...(plan.old ?? destination), type };
  const adoption =
    plan.origin === 'collision'
      ? `Bind it to the ${type.words.bucket} that has its alias, with Retain`
      : `Create ${refKey(old) === refKey(destination) ? 'it again' : show(destination)} on the same ${type.words.bucket}, with Retain`;
  const release = [
    `Save the manifest that re-adopts it, as ${plan.file ?? ''}`,
    'Switch it to Retain, which cannot be switched back',
    isV1alpha1(type)
      ? `Wait for it to go, and release it if ${type.words.operator} does not`
      : 'Wait for it to go',
  ];
  const claim =
    plan.claim && destination.claim ? [`Once it is ready, give it ${show(destination.claim)}`] : [];
  return [
    `${plan.origin === 'file' ? 'Finishing the rescue of' : 'Rescuing'} ${show(old)} (${type.words.bucket} ${printable(plan.bucketId)}):`,
    ...[...(plan.old ? release : []), adoption, ...claim].map((step, index) => `  ${index + 1}. ${step}`),
    ...plan.notes.map(printable),
    ...(plan.caution ? [paint('yellow', plan.caution)] : []),
  ];
}

/** Where a driver may have deleted it meanwhile, this is not the place to reassure. */
const untouched = ({ caution }: Plan): string => (caution ? '' : 'No data was touched. ');

function howToFinish(plan: Plan, again: string, { spelling }: Connection): string {
  const { file, claim } = plan;
  const lines = [
    `${untouched(plan)}To finish, run this${file ? ' from the same folder' : ''}:`,
    `  ${again}`,
  ];
  // kubectl would create the claim without waiting for its bucket.
  if (file && !claim) {
    lines.push(
      'Failing that, once the old object is Retain and has gone (the next server-side apply then needs --force-conflicts):',
      `  ${spell(kubectlCommand('create', '-f', file), spelling)}`,
    );
  }
  return lines.join('\n');
}

async function carryOut(
  plan: Plan,
  { timeout }: RescueOptions,
  connection: Connection,
  again: string,
): Promise<void> {
  const run = new Rescue(connection.api, plan);
  const { file } = plan;
  const finish = howToFinish(plan, again, connection);
  const unfinished = (error: unknown): never => {
    print('', `The rescue is not finished. ${finish}`);
    throw new UserError(messageOf(error));
  };
  if (file && plan.origin === 'terminating') saveRecord(file, plan, connection.api.server);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => process.stdout.write(`\nInterrupted. ${finish}\n`, () => process.exit(130)));
  }
  print('');
  if (file) print(`Saved ${file}. If this is cut short, run the same command again from this folder.`);
  await replaceBucket(run, plan, timeout, connection).catch(unfinished);

  const failure = await run.failure(timeout).catch(messageOf);
  if (failure !== undefined) {
    const destination = destinationOf(plan);
    print(
      '',
      `The rescue is not finished. ${untouched(plan)}Check that ${plan.adopter.listing} still shows the bucket, and follow the object:`,
      `  ${spell(describeCommand(destination), connection.spelling)}`,
      ...(run.claim ? [`Its claim waits until it is ready. ${finish}`] : []),
    );
    throw new UserError(`${show(destination)} has not adopted the bucket: ${failure}`);
  }
  if (!run.claim) return;
  const outcome = await run.claim.adopt(Math.min(timeout, SILENCE_MS)).catch(unfinished);
  print(outcome === 'created' ? 'Created its claim.' : 'Its claim was there already, and now names it.');
}

async function replaceBucket(
  run: Rescue,
  plan: Plan,
  timeout: number,
  connection: Connection,
): Promise<void> {
  const { type, claims } = plan.adopter;
  if (await run.retain()) print('It is Retain now.');
  else if (plan.origin === 'terminating') {
    const fate = claims ? `. ${claims.tooLate(connection.setting.policy)}` : '';
    throw new UserError(
      `it went before it could be switched to Retain, so its ${type.words.bucket} may be gone. Finish only if it is not${fate}`,
    );
  }
  if (await run.waitUntilGone(timeout, progress(connection)))
    print(`Released it, since ${type.words.operator} had not.`);
  print(
    (await run.adopt()) === 'created'
      ? 'Created it again.'
      : 'It had already been created again, and now adopts the bucket.',
  );
}

async function sayWhatIsLeft(plan: Plan, { api }: Connection): Promise<void> {
  const { adopter, bucketId, file, caution } = plan;
  const credentials = await credentialsNote(plan, api);
  const bucket = destinationOf(plan);
  const claim = plan.claim && bucket.claim;
  const spec = claim
    ? adopter.claims?.binding(bucket.name)
    : { ...adopter.binding(bucketId), ...plan.pinned };
  print(
    '',
    caution
      ? paint(
          'yellow',
          `${show(bucket)} exists again${claim ? `, with ${show(claim)}` : ''}. Its data has not been checked.\n${caution}\n`,
        )
      : paint('green', `${show(bucket)} is back.`),
    `Commit this to ${claim ? "the claim's" : 'its'} manifest in Git, as apiVersion ${apiVersionOf(adopter.type)}, or put it in the chart's values:`,
    '',
    safeYaml({ spec }).trimEnd().replace(/^/gm, '  '),
    '',
    `If it was removed from Git, put it back too, or it will be pruned again.${file ? ' Then delete the saved file.' : ''}`,
    ...(credentials ? ['', paint('yellow', credentials)] : []),
  );
}

function progress(connection: Connection): (bucket: Bucket | Claim, waited: number) => void {
  let reports = 0;
  return (bucket, waited) => {
    if (waited < reports * PROGRESS_MS) return;
    print(
      `Waiting for it to go (${formatDuration(waited)}). It still has: ${printable(bucket.finalizers.slice(0, 5).join(', '))}`,
    );
    if (++reports === 3 && bucket.finalizers.length > 0 && !isV1alpha1(bucket.type)) {
      print(
        'If the operator is down, you may release it yourself:',
        `  ${spell(releaseCommand(bucket), connection.spelling)}`,
      );
    }
  };
}

async function confirm(question: string): Promise<boolean> {
  process.stdout.write(`\n${question}`);
  const lines = createInterface({ input: process.stdin, terminal: false });
  let answer = '';
  for await (answer of lines) break;
  lines.close();
  if (!process.stdin.isTTY) print('');
  return /^y(es)?$/i.test(answer.trim());
}
