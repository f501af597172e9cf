import { expect, test } from 'vitest';
import { activity, line, microflow, stored, writeProject } from '../mendix/project-file.js';
import { refusal } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { sqlite } from '../support/engines.js';
import { newApp } from './support.js';

const MODEL = `
create module role T.Clerk;
create entity T.Order (Text: String(20), Price: Decimal calculated by T.Price);
create java action T.Sign (Order: T.Order) returns String;
create java action T.Rate () returns Decimal;
create microflow T.BeforeCommit ($Order: T.Order) returns Boolean begin
  $Text = call java action T.Sign (Order = $Order);
  return true;
end;
alter entity T.Order add event handler on before commit call T.BeforeCommit($currentObject);
create microflow T.Price () returns Decimal begin $Rate = call java action T.Rate (); return $Rate; end;
create microflow T.Save ($Orders: list of T.Order) begin loop $Order in $Orders begin commit $Order; end loop; end;
create microflow T.Outer ($Orders: list of T.Order) begin call microflow T.Save (Orders = $Orders); call microflow T.Outer (Orders = $Orders); end;
create microflow T.Quiet ($Order: T.Order) begin commit $Order without events; end;
create microflow T.Total ($Order: T.Order) returns Decimal begin return $Order/Price; end;
create microflow T.Start () returns Boolean begin $Order = create T.Order (Text = 'a') commit; return true; end;
create microflow T.Unused () returns String begin return $currentSession/SessionId; end;
alter settings runtime ( AfterStartupMicroflow: 'T.Start' );
create snippet T.Buttons { actionbutton save (Caption: 'Save', Action: microflow T.Outer) };
create page T.Home (Title: 'Home', Layout: Atlas_Core.Atlas_Default) { snippetcall buttons (Snippet: T.Buttons) };
grant execute on microflow T.Outer to T.Clerk;
grant execute on microflow T.Quiet to T.Clerk;
grant execute on microflow T.Total to T.Clerk;`;

test('the report names each step that cannot run and what reaches it, most used first', async () => {
  const app = await newApp(sqlite, MODEL);
  const report = await app.call('list_unsupported', {});
  expect(report).toMatchObject({ actions: 3, actionsAffected: 2 });
  expect(report.storedOnly).toEqual({});
  expect(report.steps).toMatchObject([
    {
      what: 'the Java action T.Sign',
      places: [expect.stringMatching(/^T.BeforeCommit line \d+$/)],
      startup: ['T.Start'],
      handlers: ['T.Order before commit'],
      actions: ['T.Outer'],
      pages: ['T.Home'],
    },
    { what: 'the Java action T.Rate', handlers: ['T.Order.Price calculation'], actions: ['T.Total'], pages: [] },
    { what: expect.stringContaining('$currentSession'), actions: [], handlers: [] },
  ]);
  const { total: _, ...listed } = report;
  expect((await json(app.target, 'status')).unsupported).toEqual(listed);

  await app.apply(report.steps[0].port + report.steps[1].port);
  expect((await app.call('list_unsupported', {})).steps[0]).toMatchObject({
    what: expect.stringContaining('T.Rate_Port, which is not written yet'),
    actions: ['T.Total'],
  });
  await app.run('T.Start');
  expect(await refusal(app.run('T.Price'))).toMatchObject({ code: 'UNSUPPORTED' });
});

test('the report has each action that fails at a step that cannot run, and no other', async () => {
  const commons = 'call java action CommunityCommons';
  const count = (statement) => `call java action OQL.CountRowsOQLStatement(statement = '${statement}');`;
  const tag = '$Tag = create T.Tag; $Same = call java action T.Same(Thing = $Tag);';
  const failing = [
    '$Order = create T.Order commit; create T.Line (Line_Order = $Order) commit; delete $Order;',
    `create T.Line commit; ${commons}.deleteAll(entityType = T.Line);`,
    `$Doc = create T.Doc; ${commons}.StringToFile(value = 'a', destination = $Doc);`,
    `${commons}.RunMicroflowAsyncInQueue(microflow = @T.Job);`,
    'create T.Old commit;',
    `${tag} log info $Same/Text;`,
    `${tag} change $Same (Text = 'a');`,
    count('SELECT soundex(Text) FROM T.Tag'),
    `${commons}.XSSSanitize(html = 'a', policy = T.Policy.tinymce);`,
    `${commons}.StringLeftPad(value = 'a');`,
  ];
  const running = [
    '$Tag = create T.Tag commit; delete $Tag;',
    count('SELECT id FROM T.Tag WHERE Text LIKE $A AND length(Text) + $B > 1'),
    `call java action OQL.AddIntegerLongValue(name = 'Most', value = 1); ${count('SELECT id FROM T.Tag LIMIT $Most')}`,
  ];
  const names = [...failing, ...running].map((_, index) => `T.Case${String.fromCharCode(65 + index)}`);
  const app = await newApp(
    sqlite,
    `create entity T.Order (); create entity T.Line (); create entity T.Tag (Text: String); create entity T.Doc extends System.FileDocument;
    create association T.Line_Order from T.Line to T.Order on delete cascade;
    create microflow T.Own () returns Boolean begin call java action T.Custom(); return true; end;
    alter entity T.Line add event handler on before delete call T.Own();
    alter entity T.Doc add event handler on before commit call T.Own();
    create entity T.Old (); @excluded create microflow T.Gone () returns Boolean begin return true; end;
    alter entity T.Old add event handler on before commit call T.Gone();
    create constant T.Job type String default 'T.Own';
    create java action T.Same (Thing: entity <T>) returns entity <T>;
    create microflow T.Text () returns String begin return 'a'; end;
    alter java action T.Same run microflow T.Text;
    create module CommunityCommons; create enumeration T.Policy (tinymce);
    create java action CommunityCommons.XSSSanitize (html: String, policy: Enumeration(T.Policy)) returns String;
    create java action CommunityCommons.StringLeftPad (value: String) returns String;
    ${[...failing, ...running].map((body, index) => `create microflow ${names[index]} () begin ${body} end;`).join('\n')}`,
  );
  const failed = [];
  const jobFails = async () => (await app.workspace.runJobs()).failed > 0;
  for (const name of names) if (await app.run(name).then(jobFails, () => true)) failed.push(name);
  expect(failed).toEqual(names.slice(0, failing.length));
  const { steps } = await app.call('list_unsupported', {});
  expect(names.filter((name) => steps.some(({ actions }) => actions.includes(name)))).toEqual(failed);
});

test('the report leaves out built-in actions and those that a program provides, and follows flows', async () => {
  const app = await newApp(
    sqlite,
    `create microflow T.Check () begin
      call java action System.VerifyPassword (userName = 'a', password = 'b');
      call java action T.Given ();
      call java action T.Missing ();
    end;`,
    { javaActions: { 'T.Given': () => null } },
  );
  await app.call('flow-code-set', { qname: 'T.Go', code: 'function Go() { return action.call({ name: "T.Check" }) }' });
  await app.call('flow-code-promote', { qname: 'T.Go' });
  const { steps } = await app.call('list_unsupported', {});
  expect(steps).toMatchObject([{ what: 'the Java action T.Missing', actions: ['T.Check', 'T.Go'] }]);
});

test('an action that only registers a web handler is skipped with a warning, and stays in the report', async () => {
  const logged = [];
  const app = await newApp(
    sqlite,
    `create java action DeepLink.StartDeeplinkJava () returns Boolean;
    create microflow T.Start () returns Boolean begin
      $Started = call java action DeepLink.StartDeeplinkJava ();
      return $Started;
    end;
    alter settings runtime ( AfterStartupMicroflow: 'T.Start' );`,
    { log: ({ message }) => logged.push(message) },
  );
  await app.workspace.createHandler();
  const text = 'DeepLink.StartDeeplinkJava was skipped: Modelwright does not serve deep links.';
  expect(logged).toEqual([text]);
  expect(await app.run('T.Start')).toMatchObject({ result: true, messages: [{ type: 'Warning', text }] });
  expect((await app.call('list_unsupported', {})).steps).toMatchObject([
    { what: expect.stringContaining('StartDeeplinkJava, which is skipped'), startup: ['T.Start'] },
  ]);
});

test('an import ends with the report, in a dry run too', async () => {
  const documents = [
    stored('JavaActions$JavaAction', { Name: 'Charge', Parameters: [] }),
    microflow('Pay', line([activity('JavaActionCallAction', { JavaAction: 'Shop.Charge' })])),
  ];
  const path = writeProject({ modules: { Shop: { Entities: [], documents } } });
  const { stdout } = await modelwright(['-p', await sqlite.newTarget(), 'import', path, '--dry-run']);
  expect(stdout).toMatch(/1 of 1 action can reach one\.\n {2}the Java action Shop.Charge\n {4}Actions: {2}Shop.Pay/);
});

test('the report has the widgets and actions of pages that cannot run', async () => {
  const app = await newApp(
    sqlite,
    `create snippet T.Where { pluggablewidget 'org.example.Map' map };
    create page T.Home () { snippetcall s (Snippet: T.Where) actionbutton b (Action: unsupported 'sync') };`,
  );
  expect((await app.call('list_unsupported', {})).steps).toMatchObject([
    { what: 'the action "sync"', pages: ['T.Home'] },
    { what: 'the widget org.example.Map', places: ['T.Where line 3'], pages: ['T.Home'] },
  ]);
});
