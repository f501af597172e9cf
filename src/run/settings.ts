import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { UTC } from '../common/calendar.js';
import { ModelwrightError } from '../common/errors.js';
import type { JavaAction, RunSettings, S3Settings } from '../common/run-settings.js';
import { quote } from '../common/text.js';
import { checkMail, type MailServer } from './mail-settings.js';
import { HostList } from './outbound/hosts.js';

export interface CheckedSettings {
  readonly allowedHosts: HostList;
  /** Absolute. */
  readonly fileFolder?: string;
  /** The workspace's target as an absolute path. It may lie in the folder for files, and is out of their reach. */
  readonly workspace: string;
  /** Its URL does not end with a slash. */
  readonly s3?: S3Settings;
  readonly mail?: MailServer;
  /** By name in lower case. */
  readonly javaActions: ReadonlyMap<string, JavaAction>;
  readonly log: RunSettings['log'];
  readonly statementMs?: number;
  /** Set where the application's clock stands still. */
  readonly stoppedAt?: number;
  /** A server sets `url` once it knows where clients reach it. It does not end with a slash. */
  readonly server: { url?: string };
  now(): Date;
  /** Stops the clock at this moment. Without one, it is the real clock again. */
  setClock(moment?: string | Date): void;
}

function checkClock(clock: string | Date): Date {
  const moment = typeof clock === 'string' ? UTC.parse(clock.trim()) : clock;
  if (moment && !Number.isNaN(moment.getTime())) return moment;
  const message = `The clock must be a date that exists, as YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ, not ${quote(clock)}.`;
  throw new ModelwrightError('INVALID_ARGUMENT', message);
}

function checkFolder(folder: string): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return resolve(folder);
  throw new ModelwrightError('INVALID_ARGUMENT', `The folder for files, ${quote(folder)}, does not exist.`);
}

function checkTimeout(seconds: number): number {
  if (seconds >= 0.1 && seconds <= 86_400) return Math.round(seconds * 1000);
  throw new ModelwrightError('INVALID_ARGUMENT', 'The statement timeout must be from 0.1 to 86,400 seconds.');
}

function checkS3({ url, region, accessKeyId, secretAccessKey }: S3Settings): S3Settings {
  // The URL is not repeated, because a wrong one may hold a password.
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
    const message = 'The S3 store must be an http or https URL with no user or query, such as https://HOST/BUCKET.';
    throw new ModelwrightError('INVALID_ARGUMENT', message);
  }
  if (!accessKeyId || !secretAccessKey) {
    throw new ModelwrightError('INVALID_ARGUMENT', 'The S3 store needs an access key and its secret.', {
      hint: 'The command reads them from MODELWRIGHT_S3_ACCESS_KEY_ID and MODELWRIGHT_S3_SECRET_ACCESS_KEY.',
    });
  }
  return { url: new URL(url).href.replace(/\/+$/, ''), region, accessKeyId, secretAccessKey };
}

export function checkSettings(settings: RunSettings, target: string): CheckedSettings {
  const { allowOutbound, files, clock, statementTimeout, javaActions = {}, log } = settings;
  let stoppedAt = clock ? checkClock(clock).getTime() : undefined;
  return {
    allowedHosts: new HostList(allowOutbound),
    fileFolder: files ? checkFolder(files) : undefined,
    workspace: resolve(target),
    s3: settings.s3 && checkS3(settings.s3),
    mail: settings.mail && checkMail(settings.mail),
    javaActions: new Map(Object.entries(javaActions).map(([name, action]) => [name.toLowerCase(), action])),
    log,
    statementMs: statementTimeout === undefined ? undefined : checkTimeout(statementTimeout),
    get stoppedAt() {
      return stoppedAt;
    },
    server: {},
    now: () => new Date(stoppedAt ?? Date.now()),
    setClock(moment) {
      stoppedAt = moment === undefined ? undefined : checkClock(moment).getTime();
    },
  };
}
