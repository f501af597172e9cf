import { ModelwrightError } from '../../common/errors.js';
import { decodeText } from '../../common/files.js';
import { parseRestClient } from '../../mdl/mappings/parse-rest-client.js';
import type { KeptDefinition } from '../../mdl/model/elements.js';
import { printPassage } from '../../mdl/print/print-passage.js';
import { printString } from '../../mdl/print/print-xpath.js';
import { catchProblem, Problem, type Problems } from '../../mdl/problems.js';
import type { Script } from '../../mdl/script/script.js';
import type { Passage, Source } from '../../mdl/source.js';
import { cursorOver, passageOf, takePassage } from '../../mdl/syntax/passage.js';
import type { Create, Placed, Statement } from '../../mdl/syntax/statements.js';
import { type HostList, sendRequest } from '../../run/index.js';
import { invalid } from './description.js';
import { type WrittenClient, writeClient } from './write-client.js';

const FETCH_MS = 30_000;

interface Intake {
  readonly script: Script;
  readonly allowed: HostList;
  readonly problems: Problems;
}

const isUrl = (given: string): boolean => /^https?:\/\/\S+$/i.test(given);
const isInline = (given: string): boolean => /^\s*\{|\n/.test(given);

async function readBytes({ script, allowed }: Intake, given: string, from: Source): Promise<Uint8Array> {
  if (isUrl(given)) {
    const policy = { allowed, namesHosts: true, mostMs: FETCH_MS, beforeSending: async () => {} };
    const { status, bytes } = await sendRequest({ method: 'GET', url: given }, policy);
    if (status !== 200) throw invalid(`Its server answered with status ${status}.`);
    return bytes;
  }
  if (!script.readBytes)
    throw invalid('Only the command line reads files. Give the description itself, as OpenAPI: $$ … $$.');
  const bytes = script.readBytes(given, from);
  if (!bytes) throw invalid(`There is no file ${given}. A path is relative to the script.`);
  return bytes;
}

async function readText(intake: Intake, given: string, from: Source): Promise<string> {
  if (isInline(given)) return given;
  const bytes = await readBytes(intake, given, from);
  try {
    return decodeText(bytes);
  } catch {
    throw invalid('It is not UTF-8 text.');
  }
}

/** The statement's own text, with what the description gives in the place of `OpenAPI`. */
function bodyWith(body: Passage, { baseUrl, operations }: WrittenClient): Passage {
  const cursor = cursorOver(body);
  const folder = cursor.accept('folder') ? `folder ${printString(cursor.string())} ` : '';
  const properties = cursor
    .parenthesized(() => takePassage(cursor, () => cursor.sees(',')))
    .filter(({ text }) => !/^openapi\b/i.test(text))
    .map((property) => printPassage(property));
  if (!properties.some((property) => /^baseurl\b/i.test(property))) {
    if (baseUrl === undefined) throw invalid("It names no absolute server. Add: BaseUrl: 'https://…'.");
    properties.unshift(`BaseUrl: ${printString(baseUrl)}`);
  }
  const own = cursor.accept('{')
    ? [
        printPassage(
          takePassage(cursor, () => false),
          { lines: true },
        ),
      ]
    : [];
  return passageOf(`${folder}(${properties.join(', ')}) {\n${[...own, ...operations].join('\n')}\n}`);
}

async function imported(intake: Intake, statement: Placed<Create>, definition: KeptDefinition): Promise<Statement> {
  let written: ReturnType<typeof parseRestClient> | undefined;
  // The check of the model reports a fault of syntax.
  catchProblem(
    () => {
      written = parseRestClient(definition);
    },
    () => {},
  );
  const { at, text: name } = definition.name;
  // An exported folder holds what was stored, and its import reads nothing else.
  if (written?.openApi === undefined || at.source.lenient) return statement;
  const { openApi, credentials, operations } = written;
  try {
    const client = writeClient(await readText(intake, openApi, at.source), {
      url: isUrl(openApi) ? openApi : undefined,
      hasCredentials: credentials !== undefined,
      ownOperations: operations.map((one) => one.name.text),
    });
    for (const note of client.notes) intake.problems.warn(new Problem('misleading', at, note));
    return { ...statement, definition: { ...definition, body: bodyWith(definition.body, client) } } as Statement;
  } catch (error) {
    if (!(error instanceof ModelwrightError)) throw error;
    const message = `The OpenAPI description of ${name} was not read. ${[error.message, error.hint].join(' ').trim()}`;
    // The rest of a script may be applied where nothing may be fetched. A client that works must then stay as it is.
    if (error.code === 'FORBIDDEN') intake.problems.warn(new Problem('not-run', at, message));
    else intake.problems.error(new Problem('invalid-definition', at, message));
    return statement.ifExists === 'fail' ? statement : { ...statement, ifExists: 'skip' };
  }
}

/** Makes an ordinary REST client of each that names an OpenAPI description. It must run before any lock is taken. */
export const importClients = (script: Script, allowed: HostList): Promise<Script> =>
  script.mapStatements((statement, problems) =>
    statement.kind === 'create' && statement.definition.kind === 'rest client'
      ? imported({ script, allowed, problems }, statement, statement.definition)
      : statement,
  );
