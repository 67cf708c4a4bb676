// Which sidecar serves which driver. Nothing records it: a sidecar asks its driver for the name over a socket, and
// every sidecar writes as the field manager "sidecar".
import type { Policy } from '../../../model/policy.js';
import { sidecarDrivers } from '../drivers.js';
import { wordsOf, type CosiSurvey, type FoundSidecar } from './survey.js';

export interface Pairing {
  sidecar: FoundSidecar;
  /** What it rests on, if that is no proof. */
  guess?: string;
}

interface PairingClue {
  fits: (driver: string, sidecar: FoundSidecar) => boolean;
  guess?: string;
}

const COMMON = new Set(
  wordsOf('objectstorage object storage cosi driver s3 sigs k8s io com org net dev example'),
);

/** Strongest first. */
function evidenceIn(survey: CosiSurvey, policy: Policy): PairingClue[] {
  return [
    { fits: (driver, { settings }) => settings.has(driver.toLowerCase()) },
    {
      fits: (driver, { username }) =>
        sidecarDrivers(policy, driver).some(({ sidecar }) => sidecar === username),
    },
    {
      fits: (driver, { names }) => wordsOf(driver).some((word) => !COMMON.has(word) && names.has(word)),
      guess: "its namespace, account or image has a word of the driver's name",
    },
    {
      fits: () => survey.hasAllDrivers && survey.hasAllSidecars,
      guess: 'no other driver or sidecar is without a partner',
    },
  ];
}

/** By driver. Evidence that fits two sidecars, or two drivers, pairs none of them. */
export function pairUp(drivers: string[], survey: CosiSurvey, policy: Policy): Map<string, Pairing> {
  const pairs = new Map<string, Pairing>();
  for (const { fits, guess } of evidenceIn(survey, policy)) {
    const taken = new Set([...pairs.values()].map(({ sidecar }) => sidecar));
    // Two drivers may share an account, but that is never guessed.
    const sidecars = survey.sidecars.filter((sidecar) => guess === undefined || !taken.has(sidecar));
    const candidates = guess === undefined ? drivers : survey.drivers.map(({ name }) => name);
    const open = candidates.filter((driver) => !pairs.has(driver));
    for (const driver of open) {
      const [sidecar, second] = sidecars.filter((candidate) => fits(driver, candidate));
      if (!sidecar || second) continue;
      if (guess === undefined || open.filter((rival) => fits(rival, sidecar)).length === 1)
        pairs.set(driver, { sidecar, guess });
    }
  }
  return pairs;
}
