// `doctor`'s check of cosiDrivers against the drivers and sidecars that the cluster has.
import { fail, gap, note, ok, type Checkup } from '../../../model/checkup.js';
import type { ApiCheckups, Proposal } from '../../../model/diagnostics.js';
import type { Policy, SidecarDriver } from '../../../model/policy.js';
import { checkRunning } from '../../../model/workloads.js';
import { showName, someOf } from '../../../text/printable.js';
import { V1ALPHA2_DRIVER } from '../../cosi.js';
import { sidecarDrivers } from '../drivers.js';
import { purgingOf, type Purging } from '../known-drivers.js';
import { pairUp, type Pairing } from './pairing.js';
import type { CosiSurvey, FoundSidecar } from './survey.js';

type DriverCheckups = Pick<ApiCheckups, 'checkups' | 'proposals'>;

interface PairedDriver {
  name: string;
  pair: Pairing | undefined;
  purging: Purging;
}

const USE_ENTRY = 'Use the entry for it that is printed below.';

function proposal(entry: Proposal['entry'], guess: string | undefined, why: string | undefined): Proposal {
  return {
    entry,
    guess: guess ? { field: 'sidecar', text: guess } : undefined,
    why: why ? { field: 'purges', text: why } : undefined,
  };
}

/** The one in the default policy says nothing of what this policy's author meant. */
function plainNames({ cosiDrivers }: Policy): string[] {
  return cosiDrivers.filter((entry) => typeof entry === 'string').filter((name) => name !== V1ALPHA2_DRIVER);
}

const sameName = (a: string) => (b: string) => a.toLowerCase() === b.toLowerCase();

function checkUnlisted(
  { name, pair, purging: { purges, known, why } }: PairedDriver,
  policy: Policy,
): DriverCheckups {
  const driver = `The COSI v1alpha1 driver ${showName(name)}`;
  const stake = `so its buckets are not covered${purges && known ? ', and it purges those that hold data' : ''}.`;
  const checkup = plainNames(policy).some(sameName(name))
    ? fail(`${driver} is in cosiDrivers as a plain name, which means v1alpha2, ${stake}`, USE_ENTRY)
    : gap(`${driver} is not in cosiDrivers, ${stake}`);
  const entry = { name, sidecar: pair?.sidecar.username ?? null, purges };
  return { checkups: [checkup], proposals: [proposal(entry, pair?.guess, why)] };
}

/** The sidecar that runs, if that is not the one listed. A guess counts only if the listed one runs nowhere. */
function strayOf({ pair }: PairedDriver, accounts: string[], survey: CosiSurvey): Pairing | undefined {
  if (!pair || accounts.includes(pair.sidecar.username)) return undefined;
  const mayRun =
    !survey.hasAllSidecars || survey.sidecars.some(({ username }) => accounts.includes(username));
  return pair.guess !== undefined && mayRun ? undefined : pair;
}

const accountsOf = (sidecars: FoundSidecar[]): string => someOf(sidecars.map(({ username }) => username));

function checkSidecar(
  name: string,
  accounts: string[],
  stray: Pairing | undefined,
  { sidecars }: CosiSurvey,
): Checkup[] {
  const [what, listed] = [`sidecar of ${showName(name)}`, someOf(accounts)];
  if (stray) {
    const guess = stray.guess === undefined ? '' : ` That is a guess: ${stray.guess}.`;
    const text = `The ${what} runs as ${stray.sidecar.username}, but cosiDrivers says ${listed}, so the guard refuses its cleanup.${guess}`;
    return [fail(text, USE_ENTRY)];
  }
  const found = sidecars.filter(({ username }) => accounts.includes(username));
  const seen = sidecars.length > 0 ? ` Sidecars run as ${accountsOf(sidecars)}.` : '';
  if (found.length === 0)
    return [
      note(`No objectstorage-sidecar was found to run as ${listed}, so the ${what} was not checked.${seen}`),
    ];
  const deployments = found.flatMap((sidecar) => sidecar.deployments);
  return [
    ok(`${showName(name)} is in cosiDrivers, and a sidecar runs as ${accountsOf(found)}.`),
    ...checkRunning(`The ${what}`, deployments),
  ];
}

function checkListed(driver: PairedDriver, entries: SidecarDriver[], survey: CosiSurvey): DriverCheckups {
  const { name, purging } = driver;
  const accounts = entries.map(({ sidecar }) => sidecar);
  const stray = strayOf(driver, accounts, survey);
  const checkups = checkSidecar(name, accounts, stray, survey);
  const saysPurges = entries.some(({ purges }) => purges);
  const why = !saysPurges && purging.known && purging.purges ? purging.why : undefined;
  const understated = `cosiDrivers says purges: false for ${showName(name)}, but ${purging.why}. One delete can destroy its data.`;
  if (why) checkups.push(fail(understated, USE_ENTRY));
  const proposed = stray ? [stray.sidecar.username] : why ? accounts : [];
  const purges = saysPurges || why !== undefined;
  return {
    checkups,
    proposals: proposed.map((sidecar) => proposal({ name, sidecar, purges }, stray?.guess, why)),
  };
}

/** Those that the cluster has, and those that only the policy knows. */
function driversOf(survey: CosiSurvey, policy: Policy): PairedDriver[] {
  const listed = sidecarDrivers(policy).map(({ name }) => ({ name, parameters: [] }));
  const all = [
    ...new Map([...listed, ...survey.drivers].map((one) => [one.name.toLowerCase(), one])).values(),
  ];
  const names = all.map(({ name }) => name);
  const pairs = pairUp(names, survey, policy);
  return all.map(({ name, parameters }) => {
    const seen = purgingOf(name, parameters);
    // A class that purges is proof, but one that does not says nothing of those that could not be read.
    const purging = survey.hasAllDrivers || seen.purges ? seen : purgingOf(name);
    return { name, pair: pairs.get(name), purging };
  });
}

function* checkSurvey(survey: CosiSurvey, drivers: PairedDriver[], policy: Policy): Iterable<Checkup> {
  const { unread, sidecars, hasAllDrivers } = survey;
  const missed = hasAllDrivers ? 'sidecar' : 'driver';
  if (unread.length > 0)
    yield gap(`A COSI ${missed} may have been missed. Could not list: ${unread.join(', ')}.`);
  const placed = [
    ...drivers.map(({ pair }) => pair?.sidecar.username),
    ...sidecarDrivers(policy).map(({ sidecar }) => sidecar),
  ];
  const spare = sidecars.filter(({ username }) => !placed.includes(username));
  if (spare.length > 0) yield note(`Nothing shows which driver these sidecars serve: ${accountsOf(spare)}.`);
  const idle = plainNames(policy).filter((plain) => !drivers.some(({ name }) => sameName(name)(plain)));
  if (idle.length > 0)
    yield gap(
      `A plain name in cosiDrivers means v1alpha2, and covers nothing in this cluster: ${someOf(idle)}.`,
    );
}

export function checkDrivers(survey: CosiSurvey, policy: Policy): DriverCheckups {
  const drivers = driversOf(survey, policy);
  const checked = drivers.map((driver) => {
    const entries = sidecarDrivers(policy, driver.name);
    return entries.length > 0 ? checkListed(driver, entries, survey) : checkUnlisted(driver, policy);
  });
  return {
    checkups: [...checked.flatMap(({ checkups }) => checkups), ...checkSurvey(survey, drivers, policy)],
    proposals: checked.flatMap(({ proposals }) => proposals),
  };
}
