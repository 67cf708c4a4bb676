// The settings that the rules depend on. docs/configuration.md describes each.

/** Strictest first. */
export const MODES = ['enforce', 'warn', 'audit'] as const;
export type Mode = (typeof MODES)[number];

/** Who may lift protection. Strictest first. */
export const UNPROTECT = ['two-person', 'authorized', 'anyone'] as const;

/** What may differ from one namespace to the next. */
export interface NamespacePolicy {
  mode: Mode;
  nonEmptyDelete: 'warn' | 'deny';
  storageLoss: 'warn' | 'deny';
  protectByDefault: boolean;
  unprotect: (typeof UNPROTECT)[number];
  /** In milliseconds. */
  purgeDelay: number;
}

export interface NamespaceEntry extends Partial<NamespacePolicy> {
  /** Names, in which `*` stands for any run of characters. */
  match: readonly string[];
}

export interface SidecarDriver {
  name: string;
  /** The username that its sidecar runs as. */
  sidecar: string;
  /** It deletes a bucket that holds data, where others refuse to. */
  purges: boolean;
}

export interface Provisioner {
  name: string;
  /** The username that its controller runs as. */
  controller: string;
}

export interface Policy extends NamespacePolicy {
  obcProvisioners: readonly Provisioner[];
  /** A plain name is a driver that is its own operator. A map is one that has a sidecar. */
  cosiDrivers: readonly (string | SidecarDriver)[];
  /** In milliseconds. */
  maxTeardownWait: number;
  /** In milliseconds. */
  approvalLasts: number;
  /** In milliseconds. */
  keepHistory: number;
  controllers: readonly string[];
  namespaces: readonly NamespaceEntry[];
}

/** Not a regular expression, which a pattern of many stars could keep busy. */
function matches(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  let position = first.length;
  for (const part of rest) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && position <= name.length - last.length;
}

function withEntry(policy: Policy, entry: Partial<NamespacePolicy>): NamespacePolicy {
  return {
    mode: entry.mode ?? policy.mode,
    nonEmptyDelete: entry.nonEmptyDelete ?? policy.nonEmptyDelete,
    storageLoss: entry.storageLoss ?? policy.storageLoss,
    protectByDefault: entry.protectByDefault ?? policy.protectByDefault,
    unprotect: entry.unprotect ?? policy.unprotect,
    purgeDelay: entry.purgeDelay ?? policy.purgeDelay,
  };
}

// A cascade asks about the same few namespaces thousands of times.
const resolved = new WeakMap<Policy, Map<string, NamespacePolicy>>();
const MOST_REMEMBERED = 10_000;

/** The first match wins. What has no namespace gets the top-level settings. */
export function policyIn(policy: Policy, namespace: string): NamespacePolicy {
  if (policy.namespaces.length === 0 || namespace === '' || namespace.length > 63) return policy;
  const known = resolved.get(policy) ?? new Map<string, NamespacePolicy>();
  resolved.set(policy, known);
  let local = known.get(namespace);
  if (!local) {
    const entry = policy.namespaces.find(({ match }) => match.some((pattern) => matches(pattern, namespace)));
    local = entry ? withEntry(policy, entry) : policy;
    if (known.size < MOST_REMEMBERED) known.set(namespace, local);
  }
  return local;
}

/** The settings that some namespace may have. */
export function allPolicies(policy: Policy): NamespacePolicy[] {
  return [policy, ...policy.namespaces.map((entry) => withEntry(policy, entry))];
}

/** Each setting at the strictest that any of them has. */
export function strictestPolicy(own: NamespacePolicy, others: NamespacePolicy[]): NamespacePolicy {
  const all = [...new Set([own, ...others])];
  const strictest = <Key extends keyof NamespacePolicy>(key: Key, order: readonly NamespacePolicy[Key][]) =>
    order.find((value) => all.some((local) => local[key] === value)) ?? own[key];
  return {
    ...own,
    mode: strictest('mode', MODES),
    nonEmptyDelete: strictest('nonEmptyDelete', ['deny']),
    storageLoss: strictest('storageLoss', ['deny']),
    protectByDefault: strictest('protectByDefault', [true]),
    unprotect: strictest('unprotect', UNPROTECT),
  };
}

/** For a request that may affect any namespace, when the guard cannot tell which. */
export function strictestMode(policy: Policy): Mode {
  return MODES.find((mode) => allPolicies(policy).some((local) => local.mode === mode)) ?? policy.mode;
}
