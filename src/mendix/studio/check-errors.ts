import { groupBy } from '../../common/collections.js';
import { documentKey, moduleName, type UnitName } from '../project.js';
import { type Studio, unexpected } from './studio.js';

const TOOL = 'ped_check_errors';
const PAGE = { size: 100, restarts: 3 };

export interface StudioError {
  readonly document: UnitName;
  readonly severity: 'error' | 'warning';
  readonly message: string;
  /** A JSON pointer into the document, or empty. */
  readonly path: string;
}

const isClean = (text: string): boolean => text.startsWith('No errors found');

/** Lines before any document's header belong to `document`, if there is one. */
function parseFindings(text: string, first: UnitName | undefined): StudioError[] {
  if (text.startsWith('ERROR')) throw unexpected(TOOL, text);
  let document = first;
  const lines = text.split('\n').map((line) => line.trim());
  return lines.flatMap((line): StudioError[] => {
    const [, name, type] = /^'(.*)' \((\w+\$\w+)\):$/.exec(line) ?? [];
    if (name !== undefined && type !== undefined) document = { type, name };
    else if (line.startsWith('Project-level')) document = undefined;
    else if (document && line && !line.startsWith('Listing problems') && !(line.endsWith(':') && lines.length > 1)) {
      const [, level = 'error', message = line, path = ''] =
        /^-? ?(?:\[(\w+)\] )?(.*?)(?: \(at locations: ([^,)]*).*\))?$/.exec(line) ?? [];
      return [
        {
          document,
          severity: level === 'error' ? 'error' : 'warning',
          message,
          path: path.startsWith('/') ? path : '',
        },
      ];
    }
    return [];
  });
}

async function checkListed(studio: Studio, documents: readonly UnitName[]): Promise<StudioError[]> {
  const ask = (some: readonly UnitName[]): Promise<string> =>
    studio.ask(TOOL, { documents: some.map(({ type, name }) => ({ documentType: type, documentName: name })) });
  // The reply's format is not known, so the only way to attribute problems is to ask about one document at a time.
  if (documents.length > 1 && isClean(await ask(documents))) return [];
  const findings: StudioError[] = [];
  for (const document of documents) {
    const text = await ask([document]);
    if (!isClean(text)) findings.push(...parseFindings(text, document));
  }
  return findings;
}

async function checkFiltered(studio: Studio, filters: Record<string, string>, restarts = 0): Promise<StudioError[]> {
  const findings: StudioError[] = [];
  let text = await studio.ask(TOOL, { filters });
  for (let offset = 0; !isClean(text); ) {
    const [, last, total, checkId] =
      /^Listing problems \d+-(\d+) \(out of (\d+)\)\. Check ID: (\d+)/.exec(text)?.map(Number) ?? [];
    if (last === undefined || last <= offset) {
      if (offset > 0 && restarts < PAGE.restarts) return checkFiltered(studio, filters, restarts + 1);
      throw unexpected(TOOL, text);
    }
    findings.push(...parseFindings(text, findings.at(-1)?.document));
    if (last === total) break;
    offset = last;
    text = await studio.ask(TOOL, { filters, pagination: { checkId, offset, size: PAGE.size } });
  }
  return findings;
}

/** What Studio Pro's own check says of exactly these documents. */
export async function checkDocuments(studio: Studio, all: readonly UnitName[]): Promise<StudioError[]> {
  // The check cannot address the navigation, which has no name.
  const documents = all.filter(({ name }) => name);
  const findings: StudioError[] = [];
  // From 11.15 a list of documents is accepted and ignored.
  if (!studio.takes(TOOL, 'filters')) findings.push(...(await checkListed(studio, documents)));
  else {
    for (const [first, ...others] of groupBy(documents, ({ type, name }) => `${type} ${moduleName(name)}`).values()) {
      if (!first) continue;
      const documentNamePrefix = others.length > 0 ? `${moduleName(first.name)}.` : first.name;
      findings.push(...(await checkFiltered(studio, { documentType: first.type, documentNamePrefix })));
    }
  }
  const ours = new Set(documents.map(documentKey));
  return findings.filter(({ document }) => ours.has(documentKey(document)));
}
