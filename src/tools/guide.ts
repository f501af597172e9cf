import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../common/package.js';

/** The manual's pages are also the agents' guides, so that there is only one text to maintain. */
export const manualPage = (file: string) => (): Promise<string> => readFile(join(PACKAGE_ROOT, 'docs', file), 'utf8');
