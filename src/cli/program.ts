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
    .option('--kubeconfig <file>', 'the kubeconfig file to use (default: $KUBECONFIG, or ~/.kube/config)')
    .option('--context <name>', 'the kubeconfig context to use')
    .option('--as <user>', 'the user to impersonate')
    .option('--as-group <group>', 'a group to impersonate; may be repeated', flags.repeated)
    .option('--as-uid <uid>', 'the UID to impersonate')
    .option('-n, --namespace <name>', "the namespace to look in (default: the context's)", flags.namespace)
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('--config <file>', 'judge by this policy file, instead of the policy that is installed');
}

export function buildProgram(name: string, exit: (code: number) => unknown): Command {
  const program = new Command(name)
    .description(
      'Stops accidents from destroying object-storage buckets in Kubernetes, and helps to undo them.',
    )
    .version(VERSION)
    // Commander puts its "Did you mean" on a line of its own.
    .configureOutput({
      outputError: (text, write) => write(`${printable(text.trim().replaceAll('\n', ' '))}\n`),
    })
    .exitOverride()
    .addHelpText(
      'after',
      `\nIf a deletion is stuck or was a mistake, start with: ${name} status -A\nFor a command's flags and examples, run: ${name} COMMAND --help`,
    );

  const command = (usage: string, description: string, examples: string[]): Command =>
    program
      .command(usage)
      .description(description)
      .addHelpText('after', `\nExamples:\n${examples.map((e) => `  ${e.replace('$0', name)}`).join('\n')}`);

  command('serve', 'run the admission webhook', [
    '$0 serve',
    '$0 serve --kubeconfig guard.kubeconfig --config policy.yaml --mode warn',
  ])
    .option(
      '--host <address>',
      'the address to listen on (default: every address if there is a cluster, else 127.0.0.1)',
    )
    .option('--port <port>', 'the HTTPS port that the API server calls', flags.port, 8443)
    .option('--metrics-port <port>', 'the HTTP port for /healthz, /readyz and /metrics', flags.port, 8080)
    .option('--config <file>', 'the policy file (default: the built-in policy)')
    .addOption(new Option('--mode <mode>', "use this mode instead of the policy's").choices(MODES))
    .option(
      '--max-teardown-wait <duration>',
      "how long a deletion waits before it may be forced, instead of the policy's maxTeardownWait",
      flags.duration,
    )
    .option('--kubeconfig <file>', 'the kubeconfig file to use when the guard does not run in a pod')
    .option('--namespace <name>', 'the namespace that the guard is installed in', flags.namespace, GUARD_NAME)
    .option('--tls-cert-file <file>', 'serve this PEM certificate, and read it again when it changes')
    .option('--tls-key-file <file>', 'the PEM private key of that certificate')
    .action(async (options: ServeOptions) => {
      (await import('../server/heap.js')).keepHeapSmall();
      exit(await (await import('./serve.js')).serve(options));
    });

  command(
    'check <paths...>',
    'check what a change to your manifests would do to buckets, without a cluster',
    [
      '$0 check . --base-ref origin/main --strict',
      'kustomize build overlays/prod | $0 check - --base main.yaml --strict -o github',
    ],
  )
    .option('--base <path>', 'the manifests before the change; may be repeated', flags.repeated)
    .addOption(
      new Option('--base-ref <ref>', 'compare with the repository at this git ref').conflicts('base'),
    )
    .option(
      '-n, --namespace <name>',
      'the namespace of the objects that do not name one',
      flags.namespace,
      'default',
    )
    .option('--config <file>', 'the policy file (default: the built-in policy)')
    .option('--exclude <glob>', 'files to leave out, as in .gitignore; may be repeated', flags.repeated)
    .option('--strict', 'fail on warnings too, except BucketRetained and BucketIdAdded')
    .addOption(output('text', 'json', 'github'))
    .addHelpText('after', '\n`-` is standard input. Exit codes: 0 clean, 1 denied, 2 could not check.')
    .action(async (paths: string[], options: CheckOptions) => {
      exit(await (await import('./check.js')).check(paths, options));
    });

  withCluster(
    command('status', 'list the buckets and namespaces that are stuck, with the next step for each', [
      '$0 status -A',
      '$0 status -n prod -o json',
      '$0 status --leftovers -A',
    ]),
  )
    .option('--leftovers', 'instead, list the data and keys that deleted objects have left in the storage')
    .addOption(output('text', 'json'))
    .action(async (options: StatusOptions) => {
      exit(await (await import('./status.js')).status(options, name));
    });

  withCluster(
    command(
      'explain <type/name...>',
      'show why an object is stuck, what deleting it would do, or how it went',
      ['$0 explain namespace/prod', '$0 explain garagebucket/backups -n prod', '$0 explain leftover/NAME'],
    ),
  ).action(async (words: string[], options: ClusterOptions) => {
    exit(await (await import('./explain.js')).explain(words, options, name));
  });

  withCluster(
    command(
      'rescue <type/name...>',
      'bring back a bucket or a namespace that is being deleted, or has gone',
      [
        '$0 rescue gb/backups -n prod --dry-run',
        '$0 rescue gb/backups -n prod --yes',
        '$0 rescue namespace/prod',
        '$0 rescue leftover/NAME --to restored/backups',
      ],
    ),
  )
    .option('--to <namespace/name>', 'move the bucket to this name', flags.objectName)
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
    command('doctor', 'check that the guard is installed and working, and print a fix for each fault', [
      '$0 doctor -n prod',
      '$0 doctor -A -o json',
    ]),
  )
    .addOption(output('text', 'json'))
    .action(async (options: DoctorOptions) => {
      exit(await (await import('./doctor.js')).doctor(options, name));
    });

  withCluster(
    command('audit', 'list every bucket, and what would happen if someone deleted it now', [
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
        'exit with 1 if deleting any bucket would destroy it; "blocked" also counts those that only their data saves',
      ).choices(['destroyed', 'blocked']),
    )
    .option('-l, --selector <selector>', 'list only the buckets with these labels, as for kubectl')
    .option('-L, --label-columns <labels>', 'show these labels as columns, as for kubectl', flags.repeated)
    .option('--publish', 'write the policy reports to the cluster, and remove those that are out of date')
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
    .option(
      '--since <duration>',
      'list only what is newer than this, such as 90m, 7d or 2026-03-01',
      flags.since,
    )
    .addOption(output('text', 'json', 'csv'))
    .action(async (words: string[], options: HistoryOptions) => {
      exit(await (await import('./history.js')).history(words, options, name));
    });

  return program;
}
