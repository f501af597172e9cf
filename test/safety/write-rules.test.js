import { expect, test } from 'vitest';
import { loopback, newApp as newAppWithSettings } from '../actions/support.js';
import { newApp, refusal } from '../support/app.js';
import { json } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { matching, newLoadingApp } from '../transfer/support.js';

const ROLES = 'create module role A.Clerk; create user role Clerk (A.Clerk);';
const BOOKS = `${ROLES}
  create entity A.Invoice (Number: String(9) unique, Issued: Boolean);
  create entity A.Line (Amount: Decimal);
  create association A.Line_Invoice from A.Line to A.Invoice;
  create entity A.Expense (Amount: Decimal, Status: String(20) default 'Draft', Flagged: Boolean);
  grant read * on entity A.Invoice to A.Clerk;
  grant create, delete, read *, write * on entity A.Line to A.Clerk where [A.Line_Invoice/A.Invoice[not(Issued)]];
  grant create, delete, write (Amount, Status) on entity A.Expense to A.Clerk
    where [Amount <= 100 and Status = 'Draft' and not(Flagged)];`;

const IS_MINE = `A.Seat_Org/A.Seat/A.Seat_User = '[%CurrentUser%]'`;
const TENANTS = `${ROLES}
  create entity A.Org (Name: String, Open: Boolean);
  create entity A.Seat (Note: String);
  create entity A.Doc (Text: String);
  create association A.Seat_Org from A.Seat to A.Org;
  create association A.Seat_User from A.Seat to System.User;
  create association A.Doc_Org from A.Doc to A.Org;
  grant read * on entity A.Org to A.Clerk;
  grant create, write * on entity A.Org to A.Clerk where [${IS_MINE}];
  grant create, write * on entity A.Seat to A.Clerk where [A.Seat_Org/A.Org/Open];
  grant delete, read * on entity A.Seat to A.Clerk where [A.Seat_User = '[%CurrentUser%]'];
  grant create, delete, write * on entity A.Doc to A.Clerk where [A.Doc_Org/A.Org/${IS_MINE}];`;

const create = (objectName, data) => ({ op: 'create', objectName, data });
const update = (objectName, recordId, data) => ({ op: 'update', objectName, recordId, data });
const remove = (objectName, recordId) => ({ op: 'delete', objectName, recordId });
const batch = (user, ...operations) => user.call('batch_records', { operations });
const codeOf = async (work) => (await refusal(work)).code;

async function books(engine, more = '', make = newApp) {
  const app = await make(engine, BOOKS + more);
  const draft = (await app.create('Invoice', { Number: 'D' })).id;
  const issued = (await app.create('Invoice', { Number: 'I', Issued: true })).id;
  return { app, clerk: await app.user('clerk', ['Clerk']), draft, issued };
}

async function publish(app, name, body) {
  await app.call('flow-code-set', {
    qname: `A.${name}`,
    code: `function ${name}({ input, result }) {\n${body}\nreturn result\n}`,
  });
  await app.call('flow-code-promote', { qname: `A.${name}` });
  await app.apply(`grant execute on flow A.${name} to A.Clerk;`);
}

onEachEngine('a write stays inside its rule', (engine) => {
  test('a new record must match a rule that creates, and a changed one a rule that allows the change', async () => {
    const { app, clerk, draft, issued } = await books(engine);
    const line = await clerk.create('Line', { Amount: 1, Line_Invoice: draft });
    expect(await codeOf(clerk.create('Line', { Amount: 2, Line_Invoice: issued }))).toBe('FORBIDDEN');
    expect(await codeOf(clerk.create('Line', { Amount: 3 }))).toBe('FORBIDDEN');
    expect(await codeOf(clerk.update('Line', line.id, { Line_Invoice: issued }))).toBe('FORBIDDEN');
    expect(await refusal(clerk.create('Expense', { Amount: 1_000_000, Status: 'Approved' }))).toEqual({
      code: 'FORBIDDEN',
      message: 'The new A.Expense record would be outside the rules that let you create it.',
      hint: expect.stringMatching(/^Give other values for Amount, Status, or use an action .*"with check"/),
    });
    expect((await app.query('Line')).records).toMatchObject([{ Amount: '1', Line_Invoice: draft }]);
    expect((await app.query('Expense')).total).toBe(0);
    expect((await app.call('query_audit', { author: 'clerk' })).entries).toHaveLength(1);
  });

  test('each changed field needs a rule that writes it, and an unchanged one needs none', async () => {
    const { app, clerk } = await books(engine, 'grant write (Status) on entity A.Expense to A.Clerk;');
    const { id } = await clerk.create('Expense', { Amount: 5 });
    expect(await codeOf(clerk.update('Expense', id, { Amount: 6, Status: 'Sent' }))).toBe('FORBIDDEN');
    await clerk.update('Expense', id, { Amount: 5, Status: 'Sent' });
    expect(await app.get('Expense', id)).toMatchObject({ Amount: '5', Status: 'Sent' });
  });

  test('a field of a new record needs a rule that writes it and that the record matches', async () => {
    const { clerk } = await books(
      engine,
      `grant create, write * on entity A.Expense to A.Clerk where [Status = 'Test'];`,
    );
    await clerk.create('Expense', { Amount: 5, Flagged: false, Status: 'Test' });
    expect(await codeOf(clerk.create('Expense', { Amount: 5, Flagged: false }))).toBe('FORBIDDEN');
  });

  test('with check states another condition, which counts only where its own rule matched', async () => {
    const { app, clerk } = await books(
      engine,
      `grant write (Status) on entity A.Expense to A.Clerk where [Status = 'Draft'] with check [Status = 'Sent'];
      grant write (Status) on entity A.Expense to A.Clerk where [Status = 'Approved'] with check none;`,
    );
    const { id } = await clerk.create('Expense', { Amount: 5 });
    for (const Status of ['Approved', 'Paid'])
      expect(await codeOf(clerk.update('Expense', id, { Status }))).toBe('FORBIDDEN');
    const steps = ['Approved', 'Paid'].map((Status) => update('Expense', id, { Status }));
    expect(await codeOf(batch(clerk, ...steps))).toBe('FORBIDDEN');
    expect((await clerk.update('Expense', id, { Status: 'Sent' })).record).toEqual({ id });
    await app.update('Expense', id, { Status: 'Approved' });
    await clerk.update('Expense', id, { Status: 'Paid' });
    expect(await app.column('Expense', 'Status')).toEqual(['Paid']);
  });

  test('a batch can complete a record, and is refused at the operation that it leaves incomplete', async () => {
    const { app, clerk, draft, issued } = await books(engine);
    const completed = (invoice) => [
      create('Line', { Amount: 1 }),
      update('Line', '{operation_0}', { Line_Invoice: invoice }),
    ];
    await batch(clerk, ...completed(draft));
    expect(await codeOf(batch(clerk, ...completed(issued)))).toBe('FORBIDDEN');
    const { message } = await refusal(batch(clerk, ...completed(draft), create('Line', { Amount: 2 })));
    expect(message).toMatch(/^operations\[2\]: The new A.Line/);
    expect(await app.column('Line', 'Line_Invoice')).toEqual([draft]);
  });

  test('a batch can do what its operations could do one by one', async () => {
    const { app, clerk, draft } = await books(engine, 'grant write (Issued) on entity A.Invoice to A.Clerk;');
    await batch(clerk, create('Line', { Line_Invoice: draft }), update('Invoice', draft, { Issued: true }));
    expect(await app.column('Line', 'Line_Invoice')).toEqual([draft]);
  });

  test('a tenant puts nothing into another, and gains nothing by a write that it takes back in the batch', async () => {
    const app = await newApp(engine, TENANTS);
    const clerk = await app.user('clerk', ['Clerk']);
    const seat = (Seat_Org) => create('Seat', { Seat_Org, Seat_User: clerk.id });
    const mine = (await batch(clerk, create('Org', { Open: true }), seat('{operation_0}'))).results[0].id;
    const other = (await app.create('Org')).id;
    const secret = (await app.create('Doc', { Text: 'secret', Doc_Org: other })).id;
    expect(await codeOf(clerk.create('Doc', { Doc_Org: other }))).toBe('FORBIDDEN');

    const steps = [
      remove('Doc', secret),
      update('Doc', secret, { Doc_Org: mine }),
      update('Doc', secret, { $version: 9 }),
    ];
    for (const step of steps) {
      for (const leave of [remove('Seat', '{operation_0}'), update('Seat', '{operation_0}', { Seat_Org: mine })]) {
        const error = await refusal(batch(clerk, seat(other), step, leave));
        expect(error).toEqual(await refusal(batch(clerk, seat(other), { ...step, recordId: '999' }, leave)));
        expect(error.code).toBe('FORBIDDEN');
      }
    }
    expect((await app.query('Doc')).records).toMatchObject([{ Text: 'secret', Doc_Org: other }]);

    // A seat that its own rule allows counts for the writes beside it.
    const open = (await app.create('Org', { Open: true })).id;
    await batch(clerk, create('Doc', { Doc_Org: open }), seat(open));
  });

  test('a write is not allowed by the very right that it would give', async () => {
    const seats = (where) => `A.Seat_Org/A.Org/A.Seat_Org/A.Seat[A.Seat_User = '[%CurrentUser%]' and ${where}]`;
    const app = await newApp(
      engine,
      `${ROLES}
      create entity A.Org (Open: Boolean);
      create entity A.Seat (Admin: Boolean, Note: String);
      create association A.Seat_Org from A.Seat to A.Org;
      create association A.Seat_User from A.Seat to System.User;
      grant create, read * on entity A.Org to A.Clerk;
      grant create, write * on entity A.Seat to A.Clerk where [${seats('Admin')} or A.Seat_Org/A.Org/Open];
      grant write (Admin) on entity A.Seat to A.Clerk where [A.Seat_User = '[%CurrentUser%]' and not(Admin)];`,
    );
    const clerk = await app.user('clerk', ['Clerk']);
    const orgs = [];
    for (const Open of [false, false, true]) orgs.push((await app.create('Org', { Open })).id);
    const [other, visited, open] = orgs;
    const admin = (Seat_Org) => create('Seat', { Seat_Org, Seat_User: clerk.id, Admin: true });
    const guest = (await app.create('Seat', { Seat_Org: visited, Seat_User: clerk.id })).id;
    const promote = update('Seat', guest, { Admin: true });

    const founded = await batch(clerk, create('Org', {}), admin('{operation_0}'));
    const [mine, seat] = founded.results.map(({ id }) => id);
    for (const operations of [
      [admin(other)],
      [admin(other), admin(other)],
      [admin(null), update('Seat', '{operation_0}', { Seat_Org: other })],
      [update('Seat', seat, { Seat_Org: other })],
      [promote],
      [promote, admin(visited)],
    ])
      expect(await codeOf(batch(clerk, ...operations))).toBe('FORBIDDEN');

    await clerk.update('Seat', seat, { ...(await clerk.get('Seat', seat)), Note: 'sent back whole' });
    await batch(clerk, admin(open), create('Seat', { Seat_Org: mine }), create('Seat', { Seat_Org: mine }));
    expect(await app.column('Seat', 'Seat_Org', { where: { Admin: true } })).toEqual([mine, open]);
  });

  test('new records allow each other only as far as they hang on no older one', async () => {
    const seat = (where) => `A.Seat[A.Seat_User = '[%CurrentUser%]' and ${where}]`;
    const app = await newApp(
      engine,
      `${ROLES}
      create entity A.Org (Name: String); create entity A.Team (Name: String); create entity A.Seat (Admin: Boolean);
      create association A.Team_Org from A.Team to A.Org;
      create association A.Seat_Team from A.Seat to A.Team;
      create association A.Seat_User from A.Seat to System.User;
      grant create, read * on entity A.Org to A.Clerk;
      grant create, write * on entity A.Team to A.Clerk;
      grant create, write * on entity A.Seat to A.Clerk
        where [not(Admin) or A.Seat_Team/A.Team/A.Team_Org/A.Org/A.Team_Org/A.Team/A.Seat_Team/${seat('Admin')}];`,
    );
    const clerk = await app.user('clerk', ['Clerk']);
    const org = (await app.create('Org')).id;
    const team = (await app.create('Team', { Team_Org: org })).id;
    const join = (Seat_Team, Admin) => create('Seat', { Seat_Team, Admin, Seat_User: clerk.id });
    const found = (Team_Org) =>
      batch(clerk, create('Org', {}), create('Team', { Team_Org }), join('{operation_1}', true));
    const rise = () => batch(clerk, join(team, false), update('Seat', '{operation_0}', { Admin: true }));
    expect([await codeOf(found(org)), await codeOf(rise())]).toEqual(['FORBIDDEN', 'FORBIDDEN']);
    await found('{operation_0}');
    expect(await app.column('Seat', 'Admin')).toEqual([true]);
  });

  test('a new record does not allow itself through an older one that is made to point at it', async () => {
    const app = await newApp(
      engine,
      `${ROLES}
      create entity A.Org (Name: String); create entity A.Seat (Admin: Boolean, owner: AutoOwner);
      create association A.Org_Seats from A.Org to A.Seat type ReferenceSet;
      grant create, write * on entity A.Org to A.Clerk;
      grant create, write (Admin) on entity A.Seat to A.Clerk
        where [not(Admin) or A.Org_Seats/A.Org/A.Org_Seats/A.Seat[System.owner = '[%CurrentUser%]' and Admin]];`,
    );
    const clerk = await app.user('clerk', ['Clerk']);
    const org = (await app.create('Org')).id;
    const join = (id, Admin) => [
      create('Seat', { Admin }),
      update('Org', id, { Org_Seats: { add: ['{operation_0}'] } }),
    ];
    expect(await codeOf(batch(clerk, ...join(org, true)))).toBe('FORBIDDEN');
    await batch(clerk, ...join(org, false));
    const founded = await batch(
      clerk,
      create('Seat', { Admin: true }),
      create('Org', { Org_Seats: ['{operation_0}'] }),
    );
    await batch(clerk, ...join(founded.results[1].id, true));
    expect(await app.column('Seat', 'Admin')).toEqual([false, true, true]);
  });

  test('a member can edit the membership that gives it the right to, but not move it or rise above it', async () => {
    const mine = `A.Seat_Org/A.Org/A.Seat_Org/A.Seat[A.Seat_User = '[%CurrentUser%]' and Until > 2020]`;
    const app = await newApp(
      engine,
      `${ROLES}
      create entity A.Org (Name: String); create entity A.Seat (Until: Integer, Level: Integer);
      create association A.Seat_Org from A.Seat to A.Org;
      create association A.Seat_User from A.Seat to System.User;
      grant read * on entity A.Org to A.Clerk;
      grant write * on entity A.Seat to A.Clerk where [Level <= ${mine}/Level];`,
    );
    const clerk = await app.user('clerk', ['Clerk']);
    const [Seat_Org, other] = [(await app.create('Org')).id, (await app.create('Org')).id];
    const own = (await app.create('Seat', { Seat_Org, Seat_User: clerk.id, Until: 2030, Level: 2 })).id;
    const staff = (await app.create('Seat', { Seat_Org, Until: 2030, Level: 1 })).id;
    await clerk.update('Seat', own, { Until: 2035 });
    await batch(clerk, update('Seat', own, { Until: 2040 }), update('Seat', staff, { Until: 2040 }));
    for (const data of [{ Level: 3 }, { Seat_Org: other }, { Until: 2000 }]) {
      const change = update('Seat', own, data);
      for (const operations of [[change], [change, update('Seat', own, { Until: data.Until ?? 2050 })]])
        expect(await codeOf(batch(clerk, ...operations))).toBe('FORBIDDEN');
    }
    expect(await app.column('Seat', 'Until')).toEqual([2040, 2040]);
  });

  test('a member can leave one of its organisations, and cannot add a strange one', async () => {
    const app = await newApp(
      engine,
      `${ROLES}
      create entity A.Org (Name: String);
      create entity A.Seat (Note: String);
      create association A.Seat_Orgs from A.Seat to A.Org type ReferenceSet;
      create association A.Seat_User from A.Seat to System.User;
      grant read * on entity A.Org to A.Clerk;
      grant write * on entity A.Seat to A.Clerk where [A.Seat_Orgs/A.Org/A.Seat_Orgs/A.Seat/A.Seat_User = '[%CurrentUser%]'];`,
    );
    const clerk = await app.user('clerk', ['Clerk']);
    const [kept, left] = [(await app.create('Org')).id, (await app.create('Org')).id];
    const { id } = await app.create('Seat', { Seat_Orgs: [kept, left], Seat_User: clerk.id });
    await clerk.update('Seat', id, { Seat_Orgs: [kept] });
    expect(await codeOf(clerk.update('Seat', id, { Seat_Orgs: [left] }))).toBe('FORBIDDEN');
  });

  test('a handler can complete a record, but cannot carry one outside for the caller', async () => {
    const { app, clerk } = await books(
      engine,
      `create microflow A.Fill ($Line: A.Line) returns Boolean begin
        declare $Number String = if $Line/Amount > 9 then 'I' else 'D';
        retrieve $Invoice from A.Invoice where [Number = $Number] limit 1;
        change $Line (A.Line_Invoice = $Invoice);
        return true;
      end;
      alter entity A.Line add event handler on before commit call A.Fill;`,
    );
    await clerk.create('Line', { Amount: 1 });
    expect(await codeOf(clerk.create('Line', { Amount: 10 }))).toBe('FORBIDDEN');
    expect(await app.column('Line', 'Amount')).toEqual(['1']);
  });

  test('what a handler did for a record outside its rule cannot be kept by changing or deleting the record', async () => {
    const { app, clerk } = await books(
      engine,
      `create entity A.Payment (Amount: Decimal);
      create microflow A.Pay ($Expense: A.Expense) begin
        if $Expense/Status != 'Draft' then create A.Payment (Amount = $Expense/Amount) commit; end if;
        if $Expense/Status = 'Once' then delete $Expense; end if;
      end;
      alter entity A.Expense add event handler on after commit call A.Pay;`,
    );
    const approved = create('Expense', { Amount: 50, Status: 'Approved' });
    for (const undo of [update('Expense', '{operation_0}', { Status: 'Draft' }), remove('Expense', '{operation_0}')])
      expect(await codeOf(batch(clerk, approved, undo))).toBe('FORBIDDEN');
    expect(await codeOf(clerk.create('Expense', { Amount: 50, Status: 'Once' }))).toBe('FORBIDDEN');
    expect((await app.query('Payment')).total).toBe(0);
  });

  test('a microflow is not judged again after its write', async () => {
    const { app, clerk } = await books(
      engine,
      `@applyentityaccess
      create microflow A.Send ($Expense: A.Expense) begin change $Expense (Status = 'Sent') commit; end;
      grant execute on microflow A.Send to A.Clerk;`,
    );
    const { id } = await clerk.create('Expense', { Amount: 5 });
    await clerk.call('run_action', { actionName: 'A.Send', recordId: id });
    expect(await app.column('Expense', 'Status')).toEqual(['Sent']);
  });

  test('a flow is judged at its end, whatever it catches or takes back', async () => {
    const { app, clerk, draft, issued } = await books(engine);
    const add = 'const line = record.create({ objectName: "Line", data: { Amount: 1 } })';
    const place = 'record.update({ objectName: "Line", id: line.id, data: { Line_Invoice: input.invoice } })';
    await publish(app, 'Add', `${add}\ntry { ${place} } catch (error) { result.caught = error.code }`);
    const run = (actionName, params, more) => clerk.call('run_action', { actionName, params, ...more });
    await run('Add', { invoice: draft });
    for (const invoice of [issued, '999']) expect(await codeOf(run('Add', { invoice }))).toBe('FORBIDDEN');
    expect(await codeOf(run('Add', { invoice: issued }, { dryRun: true }))).toBe('FORBIDDEN');

    await publish(app, 'Fail', `${add}\nthrow { code: "STOP" }`);
    await app.apply(
      `create microflow A.Try () begin call microflow A.Fail() on error continue; end; grant execute on microflow A.Try to A.Clerk;`,
    );
    expect((await run('Try')).ok).toBe(true);
    expect(await app.column('Line', 'Line_Invoice')).toEqual([draft]);
  });

  test('a flow reads nothing through a write that is outside its rule', async () => {
    const app = await newApp(engine, TENANTS);
    const clerk = await app.user('clerk', ['Clerk']);
    const org = (await app.create('Org')).id;
    await app.create('Doc', { Text: 'secret', Doc_Org: org });
    await publish(
      app,
      'Join',
      `record.create({ objectName: "Seat", data: { Seat_Org: input.org, Seat_User: input.user } })
      const docs = record.query({ objectName: "Doc" })
      throw { code: "SEEN", details: docs }`,
    );
    const error = await refusal(clerk.call('run_action', { actionName: 'Join', params: { org, user: clerk.id } }));
    expect(error.code).toBe('FORBIDDEN');
    expect(JSON.stringify(error)).not.toContain('secret');
  });

  test('a microflow with entity access gets no right from a write that is outside its rule', async () => {
    const app = await newApp(
      engine,
      `${TENANTS}
      revoke all on entity A.Org from A.Clerk where [${IS_MINE}];
      create entity A.Digest (Text: String);
      grant create, write * on entity A.Digest to A.Clerk;
      @applyentityaccess
      create microflow A.Sum ($Digest: A.Digest) returns Boolean begin
        retrieve $Doc from A.Doc limit 1;
        if $Doc != empty then change $Digest (Text = $Doc/Text); end if;
        return true;
      end;
      alter entity A.Digest add event handler on before commit call A.Sum;`,
    );
    const clerk = await app.user('clerk', ['Clerk']);
    const [other, open] = [(await app.create('Org')).id, (await app.create('Org', { Open: true })).id];
    await app.create('Doc', { Text: 'secret', Doc_Org: other });
    const visit = (Seat_Org) =>
      batch(
        clerk,
        create('Seat', { Seat_Org, Seat_User: clerk.id }),
        create('Digest', {}),
        update('Seat', '{operation_0}', { Seat_Org: open }),
      );
    expect(await codeOf(visit(other))).toBe('FORBIDDEN');
    await visit(open);
    expect(await app.column('Digest', 'Text')).toEqual([null]);
  });

  test('a load names the rows that are outside their rule, also where a later row makes them so', async () => {
    const { app } = await books(
      engine,
      `create entity A.Node (Name: String(9) unique, Locked: Boolean);
      create association A.Node_Parent from A.Node to A.Node;
      grant read * on entity A.Node to A.Clerk;
      grant create, write * on entity A.Node to A.Clerk where [not(A.Node_Parent/A.Node/Locked)];`,
      newLoadingApp,
    );
    const lines = 'Amount,Line_Invoice\n1,D\n2,I\n3,D\n4,\n';
    expect(await app.faults('Line', lines, '--as', 'clerk')).toEqual(
      matching(/^3 The new A.Line/, /^5 The new A.Line/),
    );
    await app.load('Line', 'Amount,Line_Invoice\n1,D\n', '--as', 'clerk');
    const [id] = await app.column('Line', 'id');
    expect(await app.faults('Line', `id,Line_Invoice\n${id},I\n`, '--as', 'clerk', '--update')).toEqual(
      matching(/^2 The change would move/),
    );
    const filler = Array.from({ length: 600 }, (_, index) => `n${index},false,\n`).join('');
    const nodes = (locked) => `Name,Locked,Node_Parent\nchild,false,top\n${filler}top,${locked},\n`;
    expect(await app.faults('Node', nodes(true), '--as', 'clerk')).toEqual(matching(/^2 The new A.Node/));
    expect((await app.load('Node', nodes(false), '--as', 'clerk')).created).toBe(602);
  });
});

test('nothing is sent out for a record that is outside its rule', async () => {
  const server = await loopback((_, response) => response.end());
  const notify = `create microflow A.Tell ($Expense: A.Expense) begin rest call post '${server.url}' returns nothing; end;
    alter entity A.Expense add event handler on after commit call A.Tell;`;
  const { clerk } = await books(sqlite, notify, (engine, script) =>
    newAppWithSettings(engine, script, { allowOutbound: [server.host] }),
  );
  expect(await codeOf(clerk.create('Expense', { Amount: 500 }))).toBe('FORBIDDEN');
  expect(server.requests).toHaveLength(0);
  await clerk.create('Expense', { Amount: 5 });
  expect(server.requests).toHaveLength(1);
});

test('in the example CRM, a line needs an order of your own that has not shipped', async () => {
  const target = `${scratchFolder()}/crm.db`;
  await json(target, 'init', '--template', 'crm');
  const app = await newApp({ newTarget: () => target });
  const alice = (tool, args) => app.workspace.call(tool, args, { as: 'alice' });
  const add = (objectName, data) => alice('create_record', { objectName, data });
  const order = (await add('Order', { Status: 'Open' })).id;
  const tea = { Product: 'Tea', UnitPrice: 2 };
  const line = (await add('OrderLine', { ...tea, OrderLine_Order: order })).id;
  const change = (objectName, recordId, data) => alice('update_record', { objectName, recordId, data });
  expect(await codeOf(add('OrderLine', tea))).toBe('FORBIDDEN');
  expect(await codeOf(change('Order', order, { Status: 'Shipped' }))).toBe('FORBIDDEN');
  await alice('run_action', { actionName: 'ShipOrder', recordId: order });
  expect(await codeOf(change('OrderLine', line, { Quantity: 9 }))).toBe('FORBIDDEN');
  expect(await codeOf(add('OrderLine', { ...tea, OrderLine_Order: order }))).toBe('FORBIDDEN');
  expect((await alice('get_record', { objectName: 'OrderLine', recordId: line })).Quantity).toBe(1);
});
