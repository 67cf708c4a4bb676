// The commands, their flags and their help. Each command's code is loaded only when it runs.
import { Command, Option } from 'commander';
import { readFileSync } from 'node:fs';
import { textAt } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import { MODES } from '../policy/policy.js';
import * as flags from './flags.js';
import type { ServeOptions } from './serve.js';

export function buildProgram(name: string, exit: (code: number) => unknown): Command {
  const manifest: unknown = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command(name)
    .description('Makes deleting object-storage buckets safe.')
    .version(textAt(manifest, 'version'))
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
      exit(await (await import('./serve.js')).serve(options));
    });

  return program;
}
