const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** So many failures are allowed in a window, which starts with the first of them. */
export interface Allowance {
  readonly failures: number;
  readonly windowMs: number;
}

/** `docs/sign-in.md` gives the same figures to users. */
export const SIGN_IN_LIMITS = {
  sessionsPerUser: 100,
  attemptsWaiting: 256,
  attemptsWaitingPerClient: 32,
  refusalsDelayed: 512,
  /** One address alone cannot use up the allowance of a name. */
  nameAtAddress: { failures: 5, windowMs: 5 * MINUTE },
  name: { failures: 100, windowMs: HOUR },
  address: { failures: 100, windowMs: 15 * MINUTE },
  knownDevices: { failures: 5, windowMs: 5 * MINUTE },
  codes: { failures: 5, windowMs: 5 * MINUTE },
  codesInADay: { failures: 20, windowMs: 24 * HOUR },
  /** From the password to the code, at the provider, and from a QR code to its confirmation. */
  secondStepMs: 15 * MINUTE,
  waitingForProvider: 64,
  /** The agents of a user who is linked to the provider get tokens only so long after that user's last sign-in. */
  agentDays: 30,
  /** Of the address that single sign-on leads back to, which waits in a cookie. */
  returnAddressBytes: 2600,
  recoveryCodes: 10,
  /** How many users one browser is known for. */
  usersPerDevice: 5,
  linkHours: 72,
  mostLinkHours: 30 * 24,
  ownerLinkMs: HOUR,
  /** For "Forgot your password?": the requests from one address, the links for one user, and how long one lasts. */
  linkRequests: { failures: 20, windowMs: 15 * MINUTE },
  forgottenLinks: [
    { failures: 3, windowMs: HOUR },
    { failures: 10, windowMs: 24 * HOUR },
  ],
  forgottenLinkMs: HOUR,
} as const;
