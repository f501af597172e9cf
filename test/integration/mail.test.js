import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { activity, line, microflow, node, writeProject } from '../mendix/project-file.js';
import { openTarget } from '../mendix/support.js';
import { refusal, runSql } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { MAIL_PASSWORD, startMailServer } from '../support/mail-server.js';
import { errorsOf, run } from '../support/mdl.js';

const MODEL = `
create entity M.Paper extends System.FileDocument (IsSecret: Boolean); create entity M.Note (Text: String);
create user role Staff (M.User);
grant M.User on M.Paper (read (Name));
grant M.User on M.Paper (read *) where [IsSecret = false];
create microflow M.Send ($To: String, $Subject: String) begin
  call java action Modelwright.SendEmail(To = $To, Subject = $Subject, Body = 'Hello');
  if $Subject = 'undo' then throw 'Undone'; end if;
end;
create microflow M.Full ($Name: String) begin
  $Paper = create M.Paper (Name = 'a "b".txt');
  call java action CommunityCommons.StringToFile(value = 'the receipts', destination = $Paper);
  send email (From: 'Ann <ann@elsewhere.example>', To: 'a@example.com; Bo <b@example.com>', Cc: 'c@example.com',
    Bcc: 'hidden@example.com', Subject: 'For {1}' with ({1} = $Name), Body: template 'Dear {1}' with ({1} = $Name),
    HtmlBody: template '<p>{1}</p>' with ({1} = $Name), Headers: ('X-Name': $Name), Attachment: $Paper);
  delete $Paper;
end;
@applyentityaccess create microflow M.Forward ($Paper: M.Paper) begin
  send email (To: 'a@example.com', Attachment: $Paper);
end;
grant execute on microflow M.Send to M.User; grant execute on microflow M.Forward to M.User;

create entity Email_Connector.EmailAccount (MailAddress: String, FromDisplayName: String);
create entity Email_Connector.EmailMessage ("To": String, Subject: String, Content: String, isEncrypted: Boolean);
create entity Email_Connector.EmailTemplate ("To": String, Subject: String, Content: String);
create entity Email_Connector.Attachment extends System.FileDocument ();
create association Email_Connector.Attachment_EmailMessage from Email_Connector.Attachment to Email_Connector.EmailMessage;
create entity MxModelReflection.MxObjectMember (AttributeName: String);
create entity MxModelReflection.Token (CombinedToken: String, TokenType: String);
create association MxModelReflection.Token_MxObjectMember from MxModelReflection.Token to MxModelReflection.MxObjectMember;
create association Email_Connector.EmailTemplate_Token from Email_Connector.EmailTemplate to MxModelReflection.Token type ReferenceSet;
create microflow M.Connector ($Encrypts: Boolean) begin
  $Account = create Email_Connector.EmailAccount (MailAddress = 'sales@example.com', FromDisplayName = 'Sales');
  $Mail = create Email_Connector.EmailMessage ("To" = 'a@example.com', Subject = 'Plain', Content = '<b>Hi</b>', isEncrypted = $Encrypts);
  $File = create Email_Connector.Attachment (Name = 'terms.txt', Email_Connector.Attachment_EmailMessage = $Mail);
  call java action CommunityCommons.StringToFile(value = 'terms', destination = $File);
  $Sent = call java action Email_Connector.SendEmail(EmailAccount = $Account, EmailMessage = $Mail);
  $Member = create MxModelReflection.MxObjectMember (AttributeName = 'Text');
  $Token = create MxModelReflection.Token (CombinedToken = '{%Who%}', TokenType = 'Attribute', MxModelReflection.Token_MxObjectMember = $Member);
  $Template = create Email_Connector.EmailTemplate ("To" = 'b@example.com', Subject = 'For {%Who%}', Content = '<p>{%Text%}</p>');
  add $Token to $Template/Email_Connector.EmailTemplate_Token;
  $Note = create M.Note (Text = '<i>{%Text%}');
  call java action Email_Connector.SendEmailWithTemplate(DataObject = $Note, EmailAccount = $Account, EmailTemplate = $Template, Queued = false);
  $Made = call java action Email_Connector.CreateEmailFromTemplate(DataObject = $Note, EmailTemplate = $Template, Queued = false);
  change $Made ("To" = 'c@example.com');
  $Copy = create Email_Connector.Attachment (Email_Connector.Attachment_EmailMessage = $Made);
  call java action Email_Connector.CopyAttachmentContent(CopyFrom = $File, CopyTo = $Copy);
  call java action Email_Connector.SendEmail(EmailAccount = $Account, EmailMessage = $Made);
end;`;

const FLOW = `function Mailer({ input }) {
  return mail.send({ to: ["a@example.com", "b@example.com"], subject: "From a flow", attachments: input.file });
}`;
const DAY = 86_400_000;
const base64 = (text) => Buffer.from(text).toString('base64');

onEachEngine('mail', (engine) => {
  let [target, app, server, now] = [];
  const act = (actionName, params, as) => app.call('run_action', { actionName, params }, { as });
  const send = (To = 'a@example.com', Subject = 'Hello') => act('M.Send', { To, Subject });
  const outbox = async () => (await app.call('list_mail')).mail;
  const advance = (ms) => {
    now += ms;
    app.setClock(new Date(now));
  };
  /** Runs the jobs on another server, with these settings for mail. */
  async function runWith(mail) {
    const other = await openWorkspace(target, { mail, clock: new Date(now) });
    return other.runJobs().finally(() => other.close());
  }

  beforeAll(async () => {
    [target, server, now] = [await engine.newTarget(), await startMailServer(), Date.parse('2030-01-01')];
    app = await openWorkspace(target, { mail: server.settings, clock: new Date(now) });
    await app.apply(MODEL);
    expect(await app.call('flow-set', { name: 'M.Mailer', flowSource: FLOW })).toMatchObject({ ok: true });
    await app.apply('grant execute on flow M.Mailer to M.User;');
    await app.addUser('sam', { roles: ['Staff'] });
  });
  beforeEach(async () => {
    Object.assign(server, { received: [], offered: [], onRecipient: undefined, onMessage: undefined });
    await runSql(target, 'DELETE FROM sys_jobs');
    const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    return () => quiet.mockRestore();
  });
  afterAll(() => Promise.all([app.close(), server.close()]));

  test('goes out over TLS after the commit, whole, with text that stays text', async () => {
    await act('M.Full', { Name: '<b>\r\nBcc: evil@example.com' });
    advance(1000);
    await app.call('prune_audit', { before: '0s', confirm: true });
    expect(server.received).toEqual([]);
    server.onMessage = () => app.call('create_record', { objectName: 'Note', data: {} }).then(() => undefined);
    await app.runJobs();
    const [{ to, secure, header, raw }] = server.received;
    expect([to.join(' '), secure]).toEqual(['a@example.com b@example.com c@example.com hidden@example.com', true]);
    expect(['From', 'Reply-To', 'Bcc', 'Subject', 'X-Name'].map(header)).toEqual([
      'Ann <shop@example.com>',
      'Ann <ann@elsewhere.example>',
      undefined,
      'For <b> Bcc: evil@example.com',
      '<b> Bcc: evil@example.com',
    ]);
    for (const part of ['Dear <b>', '<p>&lt;b&gt;', base64('the receipts')]) expect(raw).toContain(part);
    expect(await outbox()).toMatchObject([{ state: 'done' }]);
  });

  test('escapes the values that are put into its HTML, and takes one that stands alone as the HTML', async () => {
    await app.apply(`create microflow M.Html ($Name: String) begin
      send email (To: 'a@example.com', HtmlBody: '<p>' + (if $Name = '' then '' else '<i>' + $Name) + 1);
      call java action Modelwright.SendEmail(To = 'a@example.com', Subject = 'a', HtmlBody = '<p><i>' + $Name + '1');
      send email (To: 'a@example.com', HtmlBody: $Name); end;`);
    const htmls = [
      `\`<p><i>\${name}\${n + n - 1}\``,
      `"<p>" + (name ? \`<i>\${name}\` : "") + n`,
      '"<p><i>{{ input.name }}1"',
      'name',
    ];
    const sends = htmls.map((html) => `mail.send({ to: "a@example.com", subject: "a", html: ${html} });`);
    const flowSource = `function Page({ input }) { const name = input.name; const n = 1; ${sends.join(' ')} }`;
    expect(await app.call('flow-set', { name: 'M.Page', flowSource })).toMatchObject({ ok: true });
    await act('M.Html', { Name: '<b>' });
    await act('M.Page', { name: '<b>' });
    const mails = await Promise.all((await outbox()).map(({ id }) => app.call('list_mail', { jobId: id })));
    expect(mails.map(({ html }) => html).sort()).toEqual(['<b>', '<b>', ...Array(5).fill('<p><i>&lt;b&gt;1')]);
  });

  test('of one user is sent by calls that run at once', async () => {
    await Promise.all(Array.from({ length: 12 }, () => act('M.Mailer', {}, 'sam')));
    expect(await outbox()).toHaveLength(12);
  });

  test('leaves nothing after a rollback or a dry run', async () => {
    await refusal(send('a@example.com', 'undo'));
    await app.call('run_action', { actionName: 'M.Full', params: { Name: 'x' }, dryRun: true });
    expect(await outbox()).toEqual([]);
  });

  test('is tried again with the same Message-ID, for each recipient until it is taken or refused for good', async () => {
    await send('a@example.com, full@example.com, gone@example.com', '=?UTF-8?Q?x?=');
    server.onMessage = () => 451;
    expect(await app.runJobs()).toMatchObject({ retried: 1 });
    server.onMessage = undefined;
    server.onRecipient = (address) => ({ 'full@example.com': 452, 'gone@example.com': 550 })[address];
    advance(60_000);
    await app.runJobs();
    server.onRecipient = (address) => (address === 'gone@example.com' ? 550 : undefined);
    advance(60_000);
    await app.runJobs();
    expect(server.received.map(({ to }) => to)).toEqual([['a@example.com'], ['full@example.com']]);
    expect(new Set(server.offered.map(({ header }) => header('Message-ID'))).size).toBe(1);
    expect(server.received[0].header('Subject')).toBe(`=?UTF-8?B?${base64('=?UTF-8?Q?x?=')}?=`);
    const [{ id }] = (await outbox()).filter(({ state }) => state === 'failed');
    expect(await app.call('list_mail', { jobId: id })).toMatchObject({
      stillToReach: 'gone@example.com',
      error: expect.stringContaining('550'),
    });
  });

  test('waits for a server where only the owner reads it, and once stale needs a retry', async () => {
    await send('a@example.com', 'Old');
    advance(2 * DAY);
    await send('a@example.com', 'New');
    expect(await runWith(undefined)).toMatchObject({ held: 2 });
    const [{ id }] = (await outbox()).filter(({ subject }) => subject === 'Old');
    expect(await app.call('list_mail', { jobId: id })).toMatchObject({ state: 'held', text: 'Hello' });
    await refusal(app.call('list_mail', {}, { as: 'sam' }));
    if (engine === sqlite)
      expect((await modelwright(['-p', target, 'mail', id])).stdout).toMatch(/--smtp.*Old.*Hello/s);
    advance(2 * DAY);
    expect(await app.runJobs()).toMatchObject({ done: 1, failed: 1 });
    await app.call('retry_job', { jobId: id });
    await app.runJobs();
    expect(server.received.map(({ header }) => header('Subject'))).toEqual(['New', 'Old']);
  });

  test('attaches only what its sender may read, from a microflow and from a flow', async () => {
    const paper = async (IsSecret) =>
      (
        await app.call('create_record', {
          objectName: 'Paper',
          data: { Name: 'p', IsSecret, Contents: base64('papers') },
        })
      ).record.id;
    const [open, secret] = [await paper(false), await paper(true)];
    expect((await refusal(act('M.Forward', { Paper: secret }, 'sam'))).code).toBe('FORBIDDEN');
    expect((await refusal(act('M.Mailer', { file: secret }, 'sam'))).message).toContain('There is no file');
    await act('M.Forward', { Paper: open }, 'sam');
    await act('M.Mailer', { file: open }, 'sam');
    await app.runJobs();
    expect(server.received.map(({ raw }) => raw.includes(base64('papers')))).toEqual([true, true]);
  });

  describe.runIf(engine === sqlite)('whatever the engine', () => {
    test.each([
      ['a@example.com\r\nBcc: b@example.com', 'line break'],
      ['a@example.com b@example.com', 'no mail address'],
      ['ann', 'no mail address'],
      [' ', 'no recipient'],
      [Array.from({ length: 101 }, (_, n) => `u${n}@example.com`).join(), 'too many recipients'],
    ])('is refused for bad recipients (%#)', async (to, message) => {
      expect((await refusal(send(to))).message).toContain(message);
    });

    test('goes only to the recipients that the owner allows', async () => {
      const allowed = ['a@EXAMPLE.com', 'b@x.example.org', 'C@example.net'];
      for (const to of [...allowed, 'a@notexample.com', 'd@example.net', 'a@example.com, a@example.org'])
        await send(to);
      const allowRecipients = ['example.com', '*.example.org', 'c@example.net'];
      expect(await runWith({ ...server.settings, allowRecipients })).toMatchObject({ done: 3, held: 3 });
    });

    test('is not sent without verified TLS, and no error shows the password', async () => {
      const [plain, implicit] = [
        await startMailServer({ hideSTARTTLS: true, disabledCommands: ['STARTTLS'] }),
        await startMailServer({ secure: true }),
      ];
      onTestFinished(() => Promise.all([plain.close(), implicit.close()]));
      await send();
      const wrong = { ...server.settings, password: `${MAIL_PASSWORD}x` };
      for (const [mail, why] of [
        [{ ...server.settings, ca: undefined }, /self.signed/],
        [plain.settings, /STARTTLS/],
        [wrong, /Wrong password \[secret\]/],
      ]) {
        expect(await runWith(mail)).toMatchObject({ retried: 1 });
        expect((await outbox())[0].error).toMatch(why);
        advance(3_600_000);
      }
      expect(await runWith(implicit.settings)).toMatchObject({ done: 1 });
      const { message } = await refusal(runWith({ ...server.settings, url: 'smtp://ann:hunter2@127.0.0.1' }));
      expect(message).toMatch(/^(?!.*hunter2).*no user or password/);
    });

    test("stops at a user's limit for the hour, in which each recipient counts", async () => {
      await act('M.Send', { To: 'a@example.com', Subject: 'x' }, 'sam');
      await runSql(target, 'UPDATE sys_sign_in_failures SET failures = 4998');
      await act('M.Send', { To: 'a@example.com, b@example.com', Subject: 'x' }, 'sam');
      expect((await refusal(act('M.Send', { To: 'a@example.com', Subject: 'x' }, 'sam'))).code).toBe('RATE_LIMITED');
      await send();
    });

    test('goes out through the Email Connector, but never in the clear if it was to be encrypted', async () => {
      expect((await refusal(act('M.Connector', { Encrypts: true }))).message).toContain('nor encrypt');
      await act('M.Connector', { Encrypts: false });
      await app.runJobs();
      const [plain, templated, made] = ['a', 'b', 'c'].map((name) =>
        server.received.find(({ to }) => to[0].startsWith(name)),
      );
      expect(plain.header('From')).toBe('Sales <sales@example.com>');
      expect(plain.raw).toMatch(/<b>Hi<\/b>.*terms\.txt/s);
      expect(templated.header('Subject')).toBe('For <i>{%Text%}');
      expect(templated.raw).toContain('<p>&lt;i&gt;{%Text%}</p>');
      expect(made.raw).toMatch(/<p>&lt;i&gt;.*terms\.txt/s);
    });
  });
});

describe('"send email"', () => {
  const flow = (fields) => `create entity M.Note (Text: String);
    create microflow M.Send ($Note: M.Note) begin send email (${fields}); end;`;

  test.each([
    ["To: 'a', Subjct: 'b'", 'Did you mean subject?'],
    ["Subject: 'b'", 'needs To, Cc or Bcc'],
    ['To: $Note/Txt', 'Did you mean Text?'],
    ["To: 'a', Attachment: $Note", 'System.FileDocument'],
    ["To: 'a', Headers: ('Bcc': 'b')", 'cannot be given the header Bcc'],
  ])('is refused with %s', (fields, message) => {
    expect(JSON.stringify(errorsOf(flow(fields)))).toContain(message);
  });

  test("follows a rename, and warns that the model's server is not used", () => {
    const { model, warnings } = run(flow("To: $Note/Text, Host: 'smtp.example.com', Port: 587"));
    expect(warnings).toMatchObject([{ message: expect.stringContaining("owner's server") }]);
    const { output } = run('alter entity M.Note rename attribute Text to Email; describe microflow M.Send;', model);
    expect(JSON.stringify(output)).toContain('To: $Note/Email');
  });

  test('is read from an .mpr', async () => {
    const SubjectTemplate = node('StringTemplate', { Text: 'Hi', Parameters: [] });
    const action = activity('SendEmailAction', {
      EmailConnectionConfig: node('EmailConnectionConfig', { EmailId: "'a@example.com'", Host: "'h'", Port: '25' }),
      EmailMessage: node('EmailMessage', { To: "'b@example.com'", SubjectTemplate }),
    });
    const { ask } = await openTarget(
      writeProject({ modules: { M: { documents: [microflow('Send', line([action]))] } } }),
    );
    expect(await ask('describe microflow M.Send')).toContain(
      "send email (From: 'a@example.com', To: 'b@example.com', Subject: 'Hi', Host: 'h', Port: 25)",
    );
  });
});
