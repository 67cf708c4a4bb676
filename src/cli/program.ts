// The commands, their flags and their help. Each command's code is loaded only when it runs.
import { Command, Option } from 'commander';
import { VERSION } from '../config/version.js';
import { GUARD_NAME } from '../model/names.js';
import { printable } from '../text/printable.js';
import { MODES } from '../model/policy.js';
import type { AuditOptions } from './audit.js';
import type { CheckOptions } from './check.js';
import type { DoctorOptions } from './doctor.js';
import * as flags from './flags.js';
import type { HistoryOptions } from './history.js';
import type { RescueOptions } from './rescue.js';
import type { ServeOptions } from './serve.js';
import type { ClusterOptions } from './connection.js';
import type { StatusOptions } from './status.js';

const output = (...formats: string[]): Option =>
  new Option('-o, --output <format>', 'output format').choices(formats).default('text');

function withCluster(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'as for kubectl')
    .option('--context <name>', 'as for kubectl')
    .option('--as <user>', 'act as this user, as for kubectl')
    .option('--as-group <group>', 'and as this group; may be repeated', flags.repeated)
    .option('--as-uid <uid>', 'and with this UID')
    .option('-n, --namespace <name>', 'as for kubectl', flags.namespace)
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('--config <file>', "policy file (default: the installed guard's)");
}

export function buildProgram(name: string, exit: (code: number) => unknown): Command {
  const program = new Command(name)
    .description('Makes deleting object-storage buckets safe.')
    .version(VERSION)
    // Commander puts its "Did you mean" on a line of its own.
    .configureOutput({
      outputError: (text, write) => write(`${printable(text.trim().replaceAll('\n', ' '))}\n`),
    })
    .exitOverride();

  const command = (usage: string, description: string, examples: string[]): Command =>
    program
      .command(usage)
      .description(description)
      .addHelpText('after', `\nExamples:\n${examples.map((e) => `  ${e.replace('$0', name)}`).join('\n')}`);

  command('serve', 'run the admission webhook', [
    '$0 serve',
    '$0 serve --kubeconfig guard.kubeconfig --config policy.yaml --mode warn',
  ])
    .option('--host <address>', 'address to bind (default: 127.0.0.1, or all addresses with a cluster)')
    .option('--port <port>', 'TLS port for /validate and /mutate', flags.port, 8443)
    .option('--metrics-port <port>', 'plain port for /healthz, /readyz and /metrics', flags.port, 8080)
    .option('--config <file>', 'policy file')
    .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES))
    .option('--max-teardown-wait <duration>', "overrides the policy's maxTeardownWait", flags.duration)
    .option('--kubeconfig <file>', 'the cluster to use outside a pod')
    .option('--namespace <name>', "the guard's own namespace", flags.namespace, GUARD_NAME)
    .option('--tls-cert-file <file>', 'PEM certificate, reloaded when it changes')
    .option('--tls-key-file <file>', 'its PEM private key')
    .action(async (options: ServeOptions) => {
      (await import('../server/heap.js')).keepHeapSmall();
      exit(await (await import('./serve.js')).serve(options));
    });

  command('check <paths...>', 'judge a change of manifests, offline', [
    '$0 check . --base-ref origin/main --strict',
    'kustomize build overlays/prod | $0 check - --base main.yaml --strict -o github',
  ])
    .option('--base <path>', 'the manifests before the change; may be repeated', flags.repeated)
    .addOption(
      new Option('--base-ref <ref>', 'compare with the repository at this git ref').conflicts('base'),
    )
    .option('-n, --namespace <name>', 'for objects that state none', flags.namespace, 'default')
    .option('--config <file>', 'policy file')
    .option('--exclude <glob>', 'files to leave out, as in .gitignore; may be repeated', flags.repeated)
    .option('--strict', 'fail on warnings too, except BucketRetained and BucketIdAdded')
    .addOption(output('text', 'json', 'github'))
    .addHelpText('after', '\n`-` is standard input. Exit codes: 0 clean, 1 denied, 2 could not check.')
    .action(async (paths: string[], options: CheckOptions) => {
      exit(await (await import('./check.js')).check(paths, options));
    });

  withCluster(
    command('status', 'list the guarded objects that are terminating', [
      '$0 status -A',
      '$0 status -n prod -o json',
      '$0 status --leftovers -A',
    ]),
  )
    .option('--leftovers', 'list the data and keys that objects have left behind instead')
    .addOption(output('text', 'json'))
    .action(async (options: StatusOptions) => {
      exit(await (await import('./status.js')).status(options, name));
    });

  withCluster(
    command('explain <type/name...>', 'show what holds an object, or what deleting it would do', [
      '$0 explain namespace/prod',
      '$0 explain gb/backups -n prod',
    ]),
  ).action(async (words: string[], options: ClusterOptions) => {
    exit(await (await import('./explain.js')).explain(words, options, name));
  });

  withCluster(
    command('rescue <type/name...>', 'bring back a bucket that is being deleted, or has gone', [
      '$0 rescue gb/backups -n prod --dry-run',
      '$0 rescue gb/backups -n prod --yes',
      '$0 rescue leftover/NAME --to restored/backups',
    ]),
  )
    .option('--to <namespace/name>', 'create it under this name instead of its old one', flags.objectName)
    .option('-y, --yes', 'do not ask first')
    .option('--dry-run', 'show the plan and the manifest, and change nothing')
    .addOption(output('text', 'yaml'))
    .addOption(
      new Option('--timeout <duration>', 'how long to wait for it to go, and for its adoption')
        .argParser(flags.duration)
        .default(120_000, '2m'),
    )
    .action(async (words: string[], options: RescueOptions) => {
      exit(await (await import('./rescue.js')).rescue(words, options, name));
    });

  withCluster(
    command('doctor', 'check that this cluster is really guarded', [
      '$0 doctor -n prod',
      '$0 doctor -A -o json',
    ]),
  )
    .addOption(output('text', 'json'))
    .action(async (options: DoctorOptions) => {
      exit(await (await import('./doctor.js')).doctor(options, name));
    });

  withCluster(
    command('audit', 'list every bucket, and what one delete would do to it now', [
      '$0 audit -A',
      '$0 audit -A -l tier=production --fail-on destroyed',
      '$0 audit -A --config stricter.yaml -o csv',
      '$0 audit -A -o openreports | kubectl apply --server-side -f -',
    ]),
  )
    .addOption(output('text', 'json', 'csv', 'openreports', 'policyreport'))
    .addOption(
      new Option(
        '--fail-on <fate>',
        'exit with 1 if one delete would leave any bucket this way, or worse',
      ).choices(['destroyed', 'blocked']),
    )
    .option('-l, --selector <selector>', 'list only the buckets with these labels, as for kubectl')
    .option('-L, --label-columns <labels>', 'show these labels as columns, as for kubectl', flags.repeated)
    .option('--publish', 'write the reports to the cluster, and remove stale ones')
    .action(async (options: AuditOptions) => {
      exit(await (await import('./audit.js')).audit(options, name));
    });

  withCluster(
    command('history [type/name...]', 'list what was done to buckets, keys and their storage, and by whom', [
      '$0 history -A --since 24h',
      '$0 history gb/backups -n prod',
      '$0 history -A -o csv',
    ]),
  )
    .option('--since <duration>', 'only what is newer than this, such as 90m, 7d or 2026-03-01', flags.since)
    .addOption(output('text', 'json', 'csv'))
    .action(async (words: string[], options: HistoryOptions) => {
      exit(await (await import('./history.js')).history(words, options, name));
    });

  return program;
}
