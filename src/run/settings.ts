import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseInstant } from '../common/calendar.js';
import { ModelwrightError } from '../common/errors.js';
import { quote } from '../common/text.js';
import { HostList } from './outbound/hosts.js';

/**
 * Stands in for a Java action. Arguments and result are JSON, as in the record tools, and an object is its members.
 * An exception is an error of the activity. A dry run stops before the call, and a run never repeats it.
 */
export type JavaAction = (args: Record<string, unknown>, context: { readonly user: string }) => unknown;

export interface LogEntry {
  readonly level: 'trace' | 'debug' | 'info' | 'warning' | 'error' | 'critical';
  readonly node: string;
  readonly message: string;
}

/** What the owner lets actions do. No tool can change it. */
export interface RunSettings {
  /** The hosts that actions may send requests to, such as `api.example.com` or `*.example.com:8443`. None by default. */
  readonly allowOutbound?: readonly string[];
  /** The only folder that the file blocks of flows can use. None by default. */
  readonly files?: string;
  /** Stops the application's clock at this moment, for tests. */
  readonly clock?: string | Date;
  /** The seconds that one statement of the database may run. 30 by default. */
  readonly statementTimeout?: number;
  /** By the Java action's qualified name. */
  readonly javaActions?: Readonly<Record<string, JavaAction>>;
  /** Takes what actions log, which no caller sees. */
  readonly log?: (entry: LogEntry) => void;
}

export interface CheckedSettings {
  readonly allowedHosts: HostList;
  /** Absolute. */
  readonly fileFolder?: string;
  /** The workspace's target as an absolute path. It may lie in the folder for files, and is out of their reach. */
  readonly workspace: string;
  /** By name in lower case. */
  readonly javaActions: ReadonlyMap<string, JavaAction>;
  readonly log: RunSettings['log'];
  readonly statementMs?: number;
  now(): Date;
}

function checkClock(clock: string | Date): Date {
  const moment = typeof clock === 'string' ? parseInstant(clock.trim()) : clock;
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

export function checkSettings(settings: RunSettings, target: string): CheckedSettings {
  const { allowOutbound, files, clock, statementTimeout, javaActions = {}, log } = settings;
  const fixed = clock ? checkClock(clock).getTime() : undefined;
  return {
    allowedHosts: new HostList(allowOutbound),
    fileFolder: files ? checkFolder(files) : undefined,
    workspace: resolve(target),
    javaActions: new Map(Object.entries(javaActions).map(([name, action]) => [name.toLowerCase(), action])),
    log,
    statementMs: statementTimeout === undefined ? undefined : checkTimeout(statementTimeout),
    now: () => new Date(fixed ?? Date.now()),
  };
}
