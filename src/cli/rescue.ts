// `rescue`: shows the plan, asks, shows progress, and says how to finish if it is cut short.
import { createInterface } from 'node:readline';
import type { Connection } from '../commands/connection.js';
import { manifestsText } from '../commands/rescue/file.js';
import { rescueCommand, RescueRefused, type RescueSubject } from '../commands/rescue/refusal.js';
import { findTarget, NotInAnyNamespace } from '../commands/target.js';
import type { Rescue } from '../commands/rescue/outline.js';
import { prepareRescue } from '../commands/rescue/rescue.js';
import type { Spelling } from '../messages/commands.js';
import { renderRemedies } from '../messages/render.js';
import { messageOf, UserError } from '../model/errors.js';
import { refKey, type Ref } from '../model/objects.js';
import { remedy, type Command, type Remedy } from '../model/remedy.js';
import { show } from '../text/line.js';
import { printable, showName } from '../text/printable.js';
import { safeYaml } from '../text/serialize.js';
import { connect, type ClusterOptions } from './connection.js';
import { paint, print } from './terminal.js';

export interface RescueOptions extends ClusterOptions {
  yes?: boolean;
  dryRun?: boolean;
  output: string;
  timeout: number;
  to?: Ref;
}

const LEFTOVER = /^leftovers?(?:(?:\.v1alpha1)?\.bucket-guard\.internal)?\/([^/]+)$/i;

export async function rescue(words: string[], options: RescueOptions, program: string): Promise<number> {
  if (options.output === 'yaml' && !options.dryRun) throw new UserError('-o yaml needs --dry-run');
  const connection = await connect(options, program);
  const { spelling } = connection;
  const subject = await findSubject(words, options, connection);
  let plan: Rescue;
  try {
    plan = await prepareRescue(subject, connection, { folder: '.', to: options.to });
  } catch (error) {
    if (!(error instanceof RescueRefused)) throw error;
    const name = 'leftover' in subject ? `Leftover ${showName(subject.leftover)}` : show(subject);
    console.error(`error: cannot rescue ${name}: ${explained(error, spelling)}`);
    return 1;
  }
  if (options.output === 'yaml') {
    process.stdout.write(manifestsText(plan.manifests));
    return 0;
  }

  showPlan(plan, spelling);
  if (options.dryRun) {
    const next = remedy('This was a dry run: nothing was saved or changed. Next:', again(subject, options));
    print('', manifestsText(plan.manifests), paragraph([next], spelling));
    return 0;
  }
  if (!options.yes && !(await confirm('Go ahead? [y/N] '))) {
    print('Nothing was changed. To go ahead without being asked, add --yes.');
    return 1;
  }
  return carryOut(plan, options, connection, again(subject, options, 'rescue --yes'));
}

async function findSubject(
  words: string[],
  options: RescueOptions,
  connection: Connection,
): Promise<RescueSubject> {
  const leftover = LEFTOVER.exec(words.join('/'))?.[1];
  if (leftover !== undefined) return { leftover };
  return findTarget(words, options, connection).catch((error: unknown) => {
    if (error instanceof NotInAnyNamespace) return error.target;
    throw error;
  });
}

function again(subject: RescueSubject, { to }: RescueOptions, verb?: string): Command {
  const anywhere = 'type' in subject && subject.type.namespaced && subject.namespace === '';
  return rescueCommand(subject, [...(anywhere ? ['-A'] : []), ...(to ? ['--to', refKey(to)] : [])], verb);
}

/** The sentences up to the first command share a line. */
function paragraph(remedies: Remedy[], spelling: Spelling): string {
  const end = remedies.findIndex(({ run }) => run.length > 0) + 1 || remedies.length;
  const lead = remedies.slice(0, end);
  const first = remedy(lead.map(({ say }) => say).join(' '), ...lead.flatMap(({ run }) => run));
  return renderRemedies([first, ...remedies.slice(end)], spelling).trimStart();
}

function explained(error: unknown, spelling: Spelling): string {
  const remedies = error instanceof RescueRefused ? error.remedies : [];
  const sentence = printable(messageOf(error));
  return paragraph(
    [remedy(remedies.length > 0 ? sentence.replace(/\.?$/, '.') : sentence), ...remedies],
    spelling,
  );
}

function showPlan({ costs, title, files, steps, lists, cautions }: Rescue, spelling: Spelling): void {
  const saved = files.length > 1 ? `${files.length} files in this folder` : files[0];
  const says = [
    ...(saved ? [`Save what a later run needs, as ${saved}`] : []),
    ...steps.map(({ say }) => say),
  ];
  print(
    ...costs.map((cost) => paint('yellow', cost)),
    `${title}:`,
    ...says.map((say, index) => `  ${index + 1}. ${say}`),
    ...lists.flatMap(({ title, items }) => (items.length > 0 ? title + renderRemedies(items, spelling) : [])),
    ...cautions.map((caution) => paint('yellow', caution)),
  );
}

async function carryOut(
  plan: Rescue,
  options: RescueOptions,
  connection: Connection,
  rerun: Command,
): Promise<number> {
  const { api, setting, spelling } = connection;
  const hasFiles = plan.files.length > 0;
  // Where a driver may have deleted the data meanwhile, this is not the place to reassure.
  const untouched = plan.cautions.length > 0 ? '' : 'No data was touched. ';
  const howToFinish = remedy(
    `${untouched}To finish, run this${hasFiles ? ' from the same folder' : ''}:`,
    rerun,
  );
  const finish = paragraph([howToFinish, ...plan.byHand], spelling);
  plan.save();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(signal, () => process.stdout.write(`\nInterrupted. ${finish}\n`, () => process.exit(130)));
  print(hasFiles ? '\nSaved. If this is cut short, run the same command again from this folder.' : '');

  const tell = (progress: string, remedies: Remedy[] = []): void =>
    print(progress + renderRemedies(remedies, spelling));
  try {
    for (const step of plan.steps) await step.carryOut({ api, setting, timeoutMs: options.timeout, tell });
  } catch (error) {
    showRescued(plan);
    print('', `The rescue is not finished. ${finish}`);
    console.error(`error: ${explained(error, spelling)}`);
    return 2;
  }
  showRescued(plan);
  if (hasFiles)
    print(
      '',
      `Once Git is up to date, delete ${plan.files.length > 1 ? 'the saved files' : 'the saved file'}.`,
    );
  return 0;
}

function showRescued({ rescued }: Rescue): void {
  if (rescued.length === 0) return;
  const distinct = (texts: (string | undefined)[]): string[] =>
    [...new Set(texts)].flatMap((text) => (text ? ['', paint('yellow', text)] : []));
  const whose = (note: string): string => {
    const names = rescued
      .filter(({ credentials }) => credentials === note)
      .map(({ commit }) => commit.object);
    return rescued.length > 1 ? `For each of ${names.join(', ')}:\n` : '';
  };
  print(
    '',
    ...rescued.map(({ say, caution }) => paint(caution ? 'yellow' : 'green', say)),
    ...distinct(rescued.map(({ caution }) => caution)),
    ...rescued.flatMap(({ commit: { object, apiVersion, spec } }) => [
      '',
      `Commit this to the manifest of ${object} in Git, as apiVersion ${apiVersion}, or put it in the chart's values:`,
      safeYaml({ spec }).trimEnd().replace(/^/gm, '  '),
    ]),
    '',
    'If a manifest was removed from Git, put it back too, or its object will be pruned again.',
    ...distinct(rescued.map(({ credentials }) => credentials && whose(credentials) + credentials)),
  );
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
