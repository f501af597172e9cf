import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isLocalStudioHost, type StudioAddress } from './address.js';

/** Returns a key that is the same for every spelling of one server's address. */
export const serverKey = ({ dial }: StudioAddress): string =>
  `${isLocalStudioHost(dial.host) ? 'localhost' : dial.host}:${dial.port}`;

export const fileNameFor = (key: string): string => createHash('sha256').update(key).digest('hex').slice(0, 24);

/** The folder in which our processes share state about one server or project. It is never beside the project. */
export function stateFolder(key: string): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return join(
    XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local', 'state'),
    'modelwright',
    'studio-pro',
    fileNameFor(key),
  );
}
