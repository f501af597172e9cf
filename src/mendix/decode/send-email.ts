import type { Part } from '../part.js';
import { type DecodeContext, quoted } from './element-text.js';
import { credential, expression, template, variable } from './expressions.js';

export function sendEmail(action: Part, context: DecodeContext, note: (message: string) => void): string {
  const [server, message] = [action.part('emailConnectionConfig'), action.part('emailMessage')];
  const signIn = action.part('emailAuthenticationConfig');
  const given = (part: Part, key: string): string => part.text(key).trim() && expression(part, key);
  // Before Mendix 11.13 these were expressions.
  const text = (key: string, word = ''): string => {
    const held = message.part(`${key}Template`);
    return held.text('text') ? word + template(held, context.language) : given(message, key);
  };
  const headers = message.parts('customHeaders').map((one) => `${quoted(one.name)}: ${quoted(one.text('value'))}`);
  const password = (): string =>
    credential(signIn, 'password', context, () => note('A password written into an activity is left out.'));
  const fields = {
    From: given(server, 'emailId'),
    To: given(message, 'to'),
    Cc: given(message, 'cc'),
    Bcc: given(message, 'bcc'),
    Subject: text('subject'),
    Body: text('messageBodyPlainText', 'template '),
    HtmlBody: text('messageBodyHtml', 'template '),
    Headers: headers.length > 0 && `(${headers.join(', ')})`,
    Attachment: message.text('attachment') && variable(message, 'attachment'),
    Host: given(server, 'host'),
    Port: given(server, 'port'),
    SecurityType: server.text('securityType').toLowerCase(),
    Authentication:
      given(signIn, 'username') && `basic (Username: ${expression(signIn, 'username')}, Password: ${password()})`,
  };
  return `send email (${Object.entries(fields)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join(', ')})`;
}
