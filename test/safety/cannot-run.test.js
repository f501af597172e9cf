import { expect, test } from 'vitest';
import { loopback, newApp } from '../actions/support.js';
import { flow, studioOf } from '../flow/support.js';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const MODEL = `
create entity T.Fee (Paid: Boolean default false);
create java action T.Charge () returns Boolean as $$ return true; $$;
@excluded create microflow T.Old () begin log 'old'; end;
create microflow T.Inner () returns Boolean begin call java action T.Charge () on error continue; return true; end;
create entity T.Handled (Name: String(20));
alter entity T.Handled add event handler on before commit call T.Inner raise error;
create entity T.Calculated (Sure: Boolean calculated by T.Inner);`;

const HANDLING = [
  'on error continue',
  "on error begin log 'failed'; end error",
  "on error without rollback begin log 'failed'; end error",
];
const warning = (text) => [{ type: 'Warning', text: expect.stringContaining(text) }];
const around = (statement) =>
  `create T.Fee (Paid = false) commit;\n${statement};\ncreate T.Fee (Paid = true) commit; return true;`;

onEachEngine('a step that cannot run', (engine) => {
  test('fails the whole call under every kind of error handling, and names the step', async () => {
    const app = await newApp(engine, MODEL);
    for (const handling of HANDLING) {
      expect(await refusal(app.perform('Boolean', around(`call java action T.Charge () ${handling}`)))).toMatchObject({
        code: 'UNSUPPORTED',
        message: expect.stringMatching(/Java action T\.Charge.*in T\.Case\d, line \d/),
      });
    }
    expect(await app.column('Fee', 'Paid')).toEqual([]);
  });

  test('fails a record tool from inside an event handler', async () => {
    const app = await newApp(engine, MODEL);
    expect((await refusal(app.create('Handled'))).message).toContain('T.Charge');
    expect(await app.column('Handled', 'Name')).toEqual([]);
  });
});

test.each([
  ['a nested call', 'call microflow T.Inner () on error continue', /T\.Charge.*in T\.Inner/],
  ['an event handler', 'create T.Handled () commit on error continue', /T\.Charge/],
  ['a calculation', '$It = create T.Calculated (); declare $Sure Boolean = $It/Sure on error continue', /T\.Charge/],
  ['an excluded microflow', 'call microflow T.Old () on error continue', /T\.Old/],
  ['a kept activity', 'call web service T.Bank operation Pay on error continue', /call web service/],
  ['an expression', 'declare $Id String = toString($currentSession) on error continue', /currentSession/],
  ['a regular expression', "declare $Is Boolean = isMatch('a', '\\Ga') on error continue", /regular expression/],
  [
    'a turn of a loop',
    'retrieve $All from T.Fee; loop $One in $All begin send external object $One; end loop on error continue',
    /send external object/,
  ],
])('a microflow cannot go on past %s that cannot run', async (_, statement, named) => {
  const app = await newApp(sqlite, MODEL);
  expect((await refusal(app.perform('Boolean', around(statement)))).message).toMatch(named);
  expect(await app.column('Fee', 'Paid')).toEqual([]);
});

test('a host that is not allowed can be handled like a service that fails, and the caller is warned', async () => {
  const [allowed, other] = [await loopback((_, response) => response.writeHead(500).end()), await loopback(() => {})];
  const app = await newApp(sqlite, MODEL, { allowOutbound: [allowed.host] });
  const ask = ({ url }) =>
    app.perform('Boolean', around(`call rest service get '${url}' returns nothing on error continue`));
  expect(await ask(other)).toMatchObject({ result: true, messages: warning('is not an allowed host') });
  expect(await ask(allowed)).toMatchObject({ result: true, messages: [] });
});

test('a pattern that Java refuses too can be handled', async () => {
  const app = await newApp(sqlite, MODEL);
  const check = "declare $Is Boolean = isMatch('a', '(a') on error continue";
  expect((await app.perform('Boolean', around(check))).result).toBe(true);
});

const PAY = 'record.create({ objectName: "T.Fee", data: { Paid: true } })';
const script = (body) =>
  `const _meta = {}\n\n(function () {\n  return { run: function (ctx, node) {\n${body}\n  } }\n}())\n`;

async function withFlows() {
  const app = await newApp(sqlite, MODEL);
  return { ...app, studio: studioOf(app.workspace) };
}

test.each([
  ['a Java action', 'action.call({ action: "T.Inner" })', undefined, /T\.Charge/],
  ['a missing flow', 'flow.call({ flow: "Gone" + (input.n ?? "") })', undefined, /Gone/],
  ['a placeholder without its secret', 'log({ message: "[secret GONE]" })', undefined, /GONE is not set/],
  [
    'a missing block, in JavaScript',
    'my.block({})',
    'try { ctx.callBlock("pay.now", {}) } catch (error) {}',
    /pay\.now/,
  ],
  ['Java, in JavaScript', 'my.block({})', 'try { new Packages.java.io.File("a") } catch (error) {}', /needs Java/],
  ['a global of Node', 'my.block({})', 'require("fs")', /require/],
])("a flow's catch does not hide %s", async (_, step, block, named) => {
  const { studio, run, column } = await withFlows();
  if (block) await studio.block('my.block', script(block));
  await studio.save('T.Main', flow(`try { ${step} } catch (error) {}\n${PAY}`));
  expect(await refusal(run('T.Main'))).toMatchObject({
    message: expect.stringMatching(named),
    flow: 'T.Main',
    line: 2,
  });
  expect(await column('Fee', 'Paid')).toEqual([]);
});

test('a flow still catches what it throws itself, whatever the code', async () => {
  const { studio } = await withFlows();
  const body = 'try { throw { code: "UNSUPPORTED", message: "Mine." } } catch (error) { return error.code }';
  expect(await studio.run(flow(body))).toBe('UNSUPPORTED');
});

test.each([
  ['a mock block', 'pay.now({})', 'pay.now is a mock'],
  ['email.mock', 'email.mock({ to: "a", subject: "b", body: "c" })', 'email.mock is a mock'],
  ['a missing folder', 'file.withWriter({ path: "a.txt" })', 'cannot use files'],
  ['an unset secret', 'http.get({ url: "http://127.0.0.1/", query: { key: secret("GONE") } })', 'GONE is not set'],
])('a flow goes on after %s, and the caller is warned once', async (_, step, text) => {
  const { studio, run, column } = await withFlows();
  await studio.must('flow-block-mock', { name: 'pay.now', outputs: { type: 'boolean' }, mockValue: true });
  await studio.save('T.Main', flow(`for (const turn of [1, 2]) { try { ${step} } catch (error) {} }\n${PAY}`));
  expect((await run('T.Main')).messages).toEqual(warning(text));
  expect(await column('Fee', 'Paid')).toEqual([true]);
});
