// The policy file: YAML in, a checked Policy out.
import { LineCounter, parseAllDocuments, isNode, visit, type Document } from 'yaml';
import * as z from 'zod';
import { messageOf } from '../model/errors.js';
import { at, isRecord } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import { MODES, UNPROTECT, type Policy } from '../model/policy.js';
import { parseDuration } from '../model/time.js';
import { DEFAULT_POLICY } from './default-policy.js';
import { decodeText, InputError, readBytes } from './text-file.js';
import { yamlProblem } from './yaml-problem.js';

// The most that a ConfigMap holds.
const SIZE_LIMIT = 2 ** 20;

const DURATION = 'must be a Go duration such as 30m or 1h';
const duration = z
  .union([z.string(), z.literal(0)], DURATION)
  .transform((value) => parseDuration(String(value)))
  .pipe(z.number(DURATION));

const exact = (error: string) => z.string(error).regex(/^[^\s*]([^\n*]*[^\s*])?$/, error);

const USERNAMES = 'must be a list of exact usernames';
const DRIVERS = 'must be a list of exact driver names, or of maps with a name and a sidecar';
const DRIVER_NAME = 'must be the exact name of a driver, with no space and no *';
const driver = z.strictObject(
  {
    // ASCII, because the matchConditions can lower the case of nothing else.
    name: z.string(DRIVER_NAME).regex(/^[!-)+-~]+$/, DRIVER_NAME),
    sidecar: exact("must be its sidecar's exact username, such as system:serviceaccount:NAMESPACE:NAME"),
    purges: z.boolean('must be true or false').default(true),
  },
  DRIVERS,
);
// Not a union, whose error would not say which field of a map is wrong.
const nameOrDriver = z.unknown().transform((value, context) => {
  const result = (typeof value === 'string' ? exact(DRIVERS) : driver).safeParse(value);
  for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
  return result.data ?? z.NEVER;
});

const PROVISIONERS = 'must be a list of maps, each with a name and a controller';
const PROVISIONER_NAME = "must be the exact name of a provisioner, as in its StorageClass's provisioner";
const provisioner = z.strictObject(
  {
    name: z.string(PROVISIONER_NAME).regex(/^[\w./-]+$/, PROVISIONER_NAME),
    controller: exact(
      "must be its controller's exact username, such as system:serviceaccount:NAMESPACE:NAME",
    ),
  },
  PROVISIONERS,
);

const local = {
  mode: z.enum(MODES, 'must be enforce, warn or audit').optional(),
  nonEmptyDelete: z.enum(['warn', 'deny'], 'must be warn or deny').optional(),
  storageLoss: z.enum(['deny', 'warn'], 'must be deny or warn').optional(),
  protectByDefault: z.boolean('must be true or false').optional(),
  unprotect: z.enum(UNPROTECT, 'must be anyone, authorized or two-person').optional(),
  purgeDelay: duration.optional(),
};

// Each entry nests the matchConditions one level deeper.
const MOST_ENTRIES = 100;
const MATCH =
  "must be a list of namespaces, each of up to 63 lower-case letters, digits, hyphens and *, such as [payments, 'prod-*']. Quote a number";
const entry = z.strictObject(
  {
    match: z
      .array(z.string(MATCH).regex(/^[a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?$/, MATCH), MATCH)
      .min(1, MATCH),
    ...local,
  },
  'must be a list of maps, each with a match',
);

const schema = z.strictObject(
  {
    ...local,
    maxTeardownWait: duration.optional(),
    approvalLasts: duration.pipe(z.number().positive('must be longer than 0s')).optional(),
    keepHistory: duration.optional(),
    cosiDrivers: z.array(nameOrDriver, DRIVERS).optional(),
    obcProvisioners: z.array(provisioner, PROVISIONERS).optional(),
    controllers: z.array(exact(USERNAMES), USERNAMES).optional(),
    namespaces: z
      .array(entry, 'must be a list of maps, each with a match')
      .max(MOST_ENTRIES, `may have at most ${MOST_ENTRIES} entries`)
      .optional(),
  },
  'must be a map of settings',
);

const KEYS: Record<string, object> = {
  '': schema.shape,
  namespaces: entry.shape,
  cosiDrivers: driver.shape,
  obcProvisioners: provisioner.shape,
};

/** Where a Helm values file has the policy: the chart's own, or that of a chart which includes it. */
const VALUES_PATHS = [['policy'], [GUARD_NAME, 'policy']];

export function readPolicyFile(file: string): Policy {
  return parsePolicy(decodeText(readBytes(file, file, SIZE_LIMIT), file), file);
}

export function parsePolicy(text: string, source: string): Policy {
  const lineCounter = new LineCounter();
  const fail = (offset: number | undefined, problem: string): InputError =>
    new InputError(source, offset === undefined ? undefined : lineCounter.linePos(offset).line, problem);

  const documents = parseAllDocuments(text, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: 'silent',
  });
  const [error] = documents.flatMap((document) => document.errors);
  if (error) throw fail(error.pos[0], yamlProblem(text, error.pos[0], error.message));
  const [first, second] = documents
    .map((document) => {
      try {
        return { document, value: document.toJS() as unknown };
      } catch (cause) {
        const alias = strayAlias(document);
        throw fail(
          alias ?? document.range[0],
          `not valid YAML: ${messageOf(cause)}${alias === undefined ? '' : '. Quote text that starts with *'}`,
        );
      }
    })
    .filter(({ value }) => value !== null);
  if (second) throw fail(second.document.range[0], 'a policy is one YAML document, and this is a second');
  if (!first) return DEFAULT_POLICY;

  const base = VALUES_PATHS.find((path) => isRecord(at(first.value, ...path))) ?? [];
  const result = schema.safeParse(at(first.value, ...base));
  if (result.success) return { ...DEFAULT_POLICY, ...result.data };
  const { path, problem } = faultOf(result.error.issues[0]);
  // A key that is missing has no line, so the nearest thing above it stands in.
  const node = path
    .map((_, index) => first.document.getIn([...base, ...path.slice(0, index + 1)], true))
    .findLast(isNode);
  throw fail(node?.range?.[0], problem);
}

function faultOf(issue: z.core.$ZodIssue | undefined): { path: PropertyKey[]; problem: string } {
  const path = issue?.path ?? [];
  const [top = '', ...below] = path.filter((step) => typeof step === 'string');
  if (issue?.code !== 'unrecognized_keys') {
    return { path, problem: `${[top || 'the policy', ...below].join('.')} ${issue?.message ?? ''}` };
  }
  const [unknown = ''] = issue.keys;
  const known = Object.keys(KEYS[top] ?? {}).join(', ');
  return {
    path: [...path, unknown],
    problem: `unknown key "${unknown.slice(0, 80)}". The keys ${top && `under ${top} `}are ${known}`,
  };
}

/** Where a pattern such as *-prod was left unquoted, and so reads as an alias. */
function strayAlias(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Alias: (_key, alias) => void (offset ??= alias.resolve(document) ? undefined : alias.range?.[0]),
  });
  return offset;
}
