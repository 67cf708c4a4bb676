// `doctor`'s check of cosiDrivers against the drivers and sidecars that the cluster has.
import type { KubeApi } from '../../../cluster/api.js';
import { isServed } from '../../../cluster/discovery.js';
import { consult } from '../../../inventory/view.js';
import type { Policy, SidecarDriver } from '../../../model/policy.js';
import type { Setting } from '../../../policy/request.js';
import { sidecarDrivers } from '../../../providers/cosi-v1alpha1/drivers.js';
import { purgingOf, type Purging } from '../../../providers/cosi-v1alpha1/known-drivers.js';
import { V1ALPHA1_BUCKET } from '../../../providers/cosi-v1alpha1/resources.js';
import { COSI_BUCKET } from '../../../providers/garage/cosi-resources.js';
import { GARAGE_GROUP } from '../../../providers/garage/operator.js';
import { showName } from '../../../text/printable.js';
import { checkRunning } from '../controllers.js';
import { fail, gap, note, ok, someOf, type Result } from '../result.js';
import { pairUp, type Pair } from './pairing.js';
import type { Proposal } from './proposal.js';
import { surveyCosi, type Survey } from './survey.js';

interface Checked {
  results: Result[];
  proposals: Proposal[];
}

interface Driver {
  name: string;
  pair: Pair | undefined;
  purging: Purging;
}

const USE_ENTRY = 'Use the entry for it that is printed below.';

function checkUnlisted({ name, pair, purging }: Driver, policy: Policy): Checked {
  const { purges, known, why } = purging;
  const driver = `The COSI v1alpha1 driver ${showName(name)}`;
  const stake = `so its buckets are not covered${purges && known ? ', and it purges those that hold data' : ''}.`;
  const isPlain = policy.cosiDrivers.some(
    (entry) => typeof entry === 'string' && entry.toLowerCase() === name.toLowerCase(),
  );
  return {
    results: [
      isPlain
        ? fail(`${driver} is in cosiDrivers as a plain name, which means v1alpha2, ${stake}`, USE_ENTRY)
        : gap(`${driver} is not in cosiDrivers, ${stake}`),
    ],
    proposals: [{ name, sidecar: pair?.sidecar.username ?? null, purges, guess: pair?.guess, why }],
  };
}

/** The sidecar that runs, if that is not the one listed. A guess counts only if the listed one runs nowhere. */
function strayOf({ pair }: Driver, accounts: string[], survey: Survey): Pair | undefined {
  if (!pair || accounts.includes(pair.sidecar.username)) return undefined;
  const mayRun =
    !survey.hasAllSidecars || survey.sidecars.some(({ username }) => accounts.includes(username));
  return pair.guess !== undefined && mayRun ? undefined : pair;
}

function checkSidecar(name: string, accounts: string[], stray: Pair | undefined, survey: Survey): Result[] {
  const what = `sidecar of ${showName(name)}`;
  if (stray) {
    const guess = stray.guess === undefined ? '' : ` That is a guess: ${stray.guess}.`;
    const text = `The ${what} runs as ${stray.sidecar.username}, but cosiDrivers says ${someOf(accounts)}, so the guard refuses its cleanup.${guess}`;
    return [fail(text, USE_ENTRY)];
  }
  const found = survey.sidecars.filter(({ username }) => accounts.includes(username));
  if (found.length === 0) {
    const others = survey.sidecars.map(({ username }) => username);
    const seen = others.length > 0 ? ` Sidecars run as ${someOf(others)}.` : '';
    return [
      note(
        `No objectstorage-sidecar was found to run as ${someOf(accounts)}, so the ${what} was not checked.${seen}`,
      ),
    ];
  }
  const deployments = found.flatMap((sidecar) => sidecar.deployments);
  return [
    ok(
      `${showName(name)} is in cosiDrivers, and a sidecar runs as ${someOf(found.map(({ username }) => username))}.`,
    ),
    ...checkRunning(`the ${what}`, deployments),
  ];
}

function checkListed(driver: Driver, entries: SidecarDriver[], survey: Survey): Checked {
  const { name, purging } = driver;
  const accounts = entries.map(({ sidecar }) => sidecar);
  const stray = strayOf(driver, accounts, survey);
  const results = checkSidecar(name, accounts, stray, survey);
  const saysPurges = entries.some(({ purges }) => purges);
  const understates = !saysPurges && purging.known && purging.purges;
  if (understates) {
    const text = `cosiDrivers says purges: false for ${showName(name)}, but ${purging.why}. One delete can destroy its data.`;
    results.push(fail(text, USE_ENTRY));
  }
  if (!stray && !understates) return { results, proposals: [] };
  const rest = {
    name,
    purges: saysPurges || understates,
    guess: stray?.guess,
    why: understates ? purging.why : undefined,
  };
  return {
    results,
    proposals: (stray ? [stray.sidecar.username] : accounts).map((sidecar) => ({ sidecar, ...rest })),
  };
}

/** Those that the cluster has, and those that only the policy knows. */
function driversOf(survey: Survey, policy: Policy): Driver[] {
  const listed = sidecarDrivers(policy).map(({ name }) => ({ name, parameters: [] }));
  const all = [
    ...new Map([...listed, ...survey.drivers].map((one) => [one.name.toLowerCase(), one])).values(),
  ];
  const names = all.map(({ name }) => name);
  const pairs = pairUp(names, survey, policy);
  return all.map(({ name, parameters }) => {
    const seen = purgingOf(name, parameters);
    // A class that purges is proof, but one that does not says nothing of those that could not be read.
    return {
      name,
      pair: pairs.get(name),
      purging: survey.hasAllDrivers || seen.purges ? seen : purgingOf(name),
    };
  });
}

function* checkSurvey(
  { unread, sidecars, hasAllDrivers }: Survey,
  drivers: Driver[],
  policy: Policy,
): Iterable<Result> {
  if (unread.size > 0) {
    const lists = [...unread].map(([plural, cause]) => `${plural} (${cause})`).join(', ');
    yield gap(
      `A COSI ${hasAllDrivers ? 'sidecar' : 'driver'} may have been missed. Could not list: ${lists}.`,
    );
  }
  const placed = [
    ...drivers.map(({ pair }) => pair?.sidecar.username),
    ...sidecarDrivers(policy).map(({ sidecar }) => sidecar),
  ];
  const spare = sidecars.map(({ username }) => username).filter((username) => !placed.includes(username));
  if (spare.length > 0) yield note(`Nothing shows which driver these sidecars serve: ${someOf(spare)}.`);
  const names = drivers.map(({ name }) => name.toLowerCase());
  const idle = plainNames(policy).filter((name) => !names.includes(name.toLowerCase()));
  if (idle.length > 0)
    yield gap(
      `A plain name in cosiDrivers means v1alpha2, and covers nothing in this cluster: ${someOf(idle)}.`,
    );
}

function plainNames({ cosiDrivers }: Policy): string[] {
  return cosiDrivers.filter((entry) => typeof entry === 'string').filter((name) => name !== GARAGE_GROUP);
}

async function checkV1alpha1(api: KubeApi, policy: Policy): Promise<Checked> {
  const survey = await surveyCosi(api);
  const drivers = driversOf(survey, policy);
  const checked = drivers.map((driver) => {
    const entries = sidecarDrivers(policy, driver.name);
    return entries.length > 0 ? checkListed(driver, entries, survey) : checkUnlisted(driver, policy);
  });
  return {
    results: [...checked.flatMap(({ results }) => results), ...checkSurvey(survey, drivers, policy)],
    proposals: checked.flatMap(({ proposals }) => proposals),
  };
}

async function checkV1alpha2({ source, policy }: Setting): Promise<Result[]> {
  const { value, stale } = await consult(source, (view) => view.checking(() => view.list(COSI_BUCKET)));
  if (stale) return [gap(`A COSI driver may have been missed: ${stale.cause.message}`)];
  const drivers = new Set(
    value
      .filter((bucket) => !policy.cosiDrivers.includes(bucket.driver ?? ''))
      .map(({ driver = '' }) => showName(driver)),
  );
  return drivers.size === 0
    ? []
    : [gap(`The COSI v1alpha2 buckets of ${someOf([...drivers])} are not covered.`)];
}

export interface Premises {
  hasGarage: boolean;
  /** The policy may not be the one that the guard runs with. */
  isAssumed: boolean;
}

/** Leaving a driver out is a choice. Leaving out all that the cluster has is a fault. */
export async function checkCoverage(
  api: KubeApi,
  setting: Setting,
  { hasGarage, isAssumed }: Premises,
): Promise<Checked> {
  const { policy } = setting;
  const isV1alpha1 = await isServed(api, V1ALPHA1_BUCKET);
  const { results, proposals } = isV1alpha1
    ? await checkV1alpha1(api, policy)
    : { results: await checkV1alpha2(setting), proposals: [] };
  if (!hasGarage && (isV1alpha1 ? sidecarDrivers(policy) : plainNames(policy)).length === 0) {
    const text = `cosiDrivers lists no driver of this cluster, so ${isAssumed ? 'by the default policy ' : ''}no bucket is covered.`;
    results.push(
      proposals.length > 0 && !isAssumed ? fail(text, 'Add the entries that are printed below.') : gap(text),
    );
  }
  return { results, proposals };
}
