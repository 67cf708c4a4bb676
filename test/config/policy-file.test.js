import t from 'tap';
import { readPolicyFile } from '../../dist/config/policy-file.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { scratchFile } from '../support/processes.js';

const read = (content) => readPolicyFile(scratchFile('policy.yaml', content));

// Every key of the released format. This text must stay readable in every later release.
const RELEASED = `mode: warn # for now
nonEmptyDelete: deny
maxTeardownWait: 1h30m
cosiDrivers: [a.example.com]
controllers:
  - system:serviceaccount:storage:operator
`;
const EXPECTED = {
  mode: 'warn',
  nonEmptyDelete: 'deny',
  maxTeardownWait: 5_400_000,
  cosiDrivers: ['a.example.com'],
  controllers: ['system:serviceaccount:storage:operator'],
};

t.test('a policy reads the same however it was saved', async (t) => {
  const utf16 = Buffer.from(`\uFEFF${RELEASED}`, 'utf16le');
  const forms = {
    clean: RELEASED,
    'BOM and CRLF': `\uFEFF${RELEASED.replaceAll('\n', '\r\n')}`,
    'UTF-16': utf16,
    'UTF-16, big-endian': Buffer.from(utf16).swap16(),
    'document markers': `---\n${RELEASED}---\n`,
    JSON: JSON.stringify({ ...EXPECTED, maxTeardownWait: '90m' }),
  };
  for (const [form, content] of Object.entries(forms))
    t.same(read(content), { ...DEFAULT_POLICY, ...EXPECTED }, form);
});

t.test('policy by namespace is read whole', async (t) => {
  const entry = {
    match: ['payments', 'prod-*'],
    mode: 'enforce',
    nonEmptyDelete: 'deny',
    protectByDefault: true,
    unprotect: 'authorized',
  };
  const policy = { protectByDefault: true, unprotect: 'authorized', namespaces: [entry, { match: ['*'] }] };
  t.same(read(JSON.stringify(policy)), { ...DEFAULT_POLICY, ...policy });
});

t.test('a driver is a name or a map, and purges unless it says otherwise', async (t) => {
  const text = 'cosiDrivers:\n  - a\n  - {name: b, sidecar: s}\n  - {name: c, sidecar: s, purges: false}';
  t.same(read(text).cosiDrivers, [
    'a',
    { name: 'b', sidecar: 's', purges: true },
    { name: 'c', sidecar: 's', purges: false },
  ]);
});

t.test('what is left out has its default', async (t) => {
  t.same(read('# nothing yet\n'), DEFAULT_POLICY);
  t.same(read('controllers: []'), { ...DEFAULT_POLICY, controllers: [] });
});

t.test('a fault is named with its key and line', async (t) => {
  const faults = [
    ['mode: warn\nnonemptydelete: deny', /:2: unknown key "nonemptydelete"/],
    ['mode: Enforce', /:1: mode must be enforce, warn or audit/],
    ['\nmaxTeardownWait: 3600', /:2: maxTeardownWait must be a Go duration/],
    ['maxTeardownWait: -1h', /maxTeardownWait must be/],
    ['controllers: alice', /controllers must be a list/],
    ['controllers:', /controllers must be a list/],
    [
      'controllers:\n  - a\n  - "system:serviceaccount:x:*"',
      /:3: controllers must be a list of exact usernames/,
    ],
    ['mode: warn\nmode: audit', /:2: not valid YAML: .*unique/],
    ['mode: warn\n---\nmode: audit', /:2: a policy is one YAML document/],
    ['cosiDrivers:\n  - a\n  - name: b', /:3: cosiDrivers.sidecar must be its sidecar's exact username/],
    [
      'cosiDrivers:\n  - name: b\n    sidecar: s\n    purge: false',
      /:4: unknown key "purge".* are name, sidecar, purges/,
    ],
    [
      'cosiDrivers:\n  - name: b\n    sidecar: s\n    purges: no',
      /:4: cosiDrivers.purges must be true or false/,
    ],
    ['cosiDrivers:\n  - {name: "*", sidecar: s}', /:2: cosiDrivers.name must be the exact name/],
    ['cosiDrivers:\n  - a\n  - 7', /:3: cosiDrivers must be a list of exact driver names, or of maps/],
    ['protectByDefault: yes', /:1: protectByDefault must be true or false/],
    ['unprotect: admins', /:1: unprotect must be anyone, authorized or two-person/],
    ['namespaces:\n  - match: [a]\n  - mode: warn', /:3: namespaces.match must be a list of namespaces/],
    [
      'namespaces:\n  - match: [a]\n    controllers: []',
      /:3: unknown key "controllers". The keys under namespaces are match, mode/,
    ],
    ['namespaces:\n  - match: [a]\n    mode: off', /:3: namespaces.mode must be enforce/],
    ['namespaces:\n  - match:\n      - a\n      - *-prod', /:4: .*Quote text that starts with \*/],
    ...["'Prod'", "'prod.*'", `"a') || true || ('"`, '"a\\nb"', "''", '2024', 'x'.repeat(64)].map(
      (pattern) => [
        `namespaces:\n  - match:\n      - a\n      - ${pattern}`,
        /:4: namespaces.match must be a list of namespaces/,
      ],
    ),
    [`namespaces:\n${'  - match: [a]\n'.repeat(101)}`, /at most 100 entries/],
    ['- warn', /must be a map/],
    ['__proto__: {mode: audit}', /unknown key "__proto__"/],
    ['#'.repeat(2 ** 20 + 1), /limit of 1 MiB/],
  ];
  for (const [content, message] of faults) t.throws(() => read(content), { message }, content.slice(0, 40));
});
