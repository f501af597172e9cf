import { Problem } from '../problems.js';
import type { Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariablePath } from '../syntax/parse-xpath.js';
import { cursorOver, takePassage } from '../syntax/passage.js';
import { bindExpression, bindTemplate } from './bind-expression.js';
import { bindHolder } from './bind-object.js';
import type { BoundEmail, BoundExpression, StepBody } from './bound.js';
import type { BindContext } from './context.js';
import { isOwnHeader, OWN_HEADERS } from './mail-headers.js';
import { withValuesEscaped } from './mail-html.js';
import { parseNamedValue, parseTemplate, skip } from './parse-clauses.js';
import { parseExpression } from './parse-expression.js';
import type { ActivityOf } from './tree.js';
import { entityOf, STRING } from './types.js';

// The activity is stored as written, because earlier formats took any text after its first words.

/** mxcli requires some of these. Here the owner names the server. */
const SERVER_SETTINGS = ['host', 'port', 'securitytype', 'checkserveridentity', 'connectiontimeout', 'authentication'];

function bindAttachment(context: BindContext, cursor: Cursor): BoundExpression {
  const path = parseVariablePath(cursor);
  const files = bindHolder(context, path, 'object', 'list');
  const entity = entityOf(files.type);
  if (entity && !context.domain.isA(entity, 'System.FileDocument'))
    context.error(path.at, `An attachment is a System.FileDocument, which ${entity.name.text} does not extend.`);
  return files;
}

function bindFields(context: BindContext, cursor: Cursor, at: Span): BoundEmail {
  const text = (what: string) => bindExpression(context, parseExpression(cursor), { type: STRING, what });
  const template = (): BoundExpression => {
    skip(cursor, 'template');
    return bindTemplate(context, parseTemplate(cursor));
  };
  const header = (): BoundEmail['headers'][number] => {
    const place = cursor.peek().at;
    const { name, value } = parseNamedValue(cursor);
    if (!isOwnHeader(name)) context.error(place, `A mail cannot be given the header ${name}. ${OWN_HEADERS}`);
    return { name, value: bindExpression(context, value, { type: STRING, what: 'A header' }) };
  };
  let namesServer = false;
  const ignore = (): Partial<BoundEmail> => {
    namesServer = true;
    takePassage(cursor, () => cursor.sees(','));
    return {};
  };
  cursor.expect('send email');
  const fields = cursor.properties<BoundEmail>({
    from: () => ({ from: text('From') }),
    to: () => ({ to: text('To') }),
    cc: () => ({ cc: text('Cc') }),
    bcc: () => ({ bcc: text('Bcc') }),
    replyto: () => ({ replyTo: text('ReplyTo') }),
    subject: () => ({ subject: template() }),
    body: () => ({ text: template() }),
    htmlbody: () => ({ html: withValuesEscaped(template()) }),
    headers: () => ({ headers: cursor.parenthesized(header) }),
    attachment: () => ({ attachment: bindAttachment(context, cursor) }),
    ...Object.fromEntries(SERVER_SETTINGS.map((name) => [name, ignore])),
  });
  if (cursor.peek().kind !== 'end') throw cursor.unexpected('";"');
  if (!fields.to && !fields.cc && !fields.bcc)
    throw new Problem('invalid-microflow', at, 'A mail needs To, Cc or Bcc.');
  if (namesServer)
    context.warn(at, "Mail goes through the owner's server, so the settings for one here are not used.", 'misleading');
  return { kind: 'email', headers: [], ...fields };
}

export function bindSendEmail(context: BindContext, { passage, result, at }: ActivityOf<'other'>): StepBody {
  const known = context.errors.length;
  if (result) context.error(result.at, '"send email" gives no result.');
  const step = context.attempt(() => bindFields(context, cursorOver(passage), at));
  // A fault in a stored or exported one fails only the calls that reach it. As a warning, it still protects the names it uses.
  const faults = at.source.lenient ? context.errors.splice(known) : [];
  context.warnings.push(...faults);
  if (faults[0])
    return context.notRunStep(at, `a "send email" that has an error (${faults[0].text.replace(/\.$/, '')})`);
  return step ?? { kind: 'unsupported', what: 'send email' };
}
