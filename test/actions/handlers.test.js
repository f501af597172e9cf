import { expect, test } from 'vitest';
import { refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { newApp } from './support.js';

const MODEL = `
create entity T.Log (Text: String);
create entity T.Order (
  Name: String(20), Code: String(20) not null, Stage: String(20), Locked: Boolean,
  Quantity: Integer calculated by T.SumLines
)
on after create call T.Created($currentObject)
on before commit call T.BeforeCommit($currentObject)
on after commit call T.AfterCommit($currentObject)
on before delete call T.BeforeDelete($currentObject) raise error;
create entity T.Line (Quantity: Integer) on after delete call T.LineDeleted($currentObject);
create association T.Line_Order from T.Line to T.Order on delete cascade;

create microflow T.Created ($Order: T.Order) begin change $Order (Stage = 'new', Name = 'unnamed'); end;
create microflow T.BeforeCommit ($Order: T.Order) returns Boolean begin
  if $Order/Name = 'bad' then
    $Log = create T.Log (Text = 'refused') commit;
    validation feedback $Order/Name message 'Choose a better name';
    return false;
  end if;
  change $Order (Code = toUpperCase($Order/Name));
  return true;
end;
create microflow T.AfterCommit ($Order: T.Order) begin $Log = create T.Log (Text = 'saved ' + $Order/Code) commit; end;
create microflow T.BeforeDelete ($Order: T.Order) returns Boolean begin return not($Order/Locked); end;
create microflow T.LineDeleted ($Line: T.Line) begin
  $Log = create T.Log (Text = 'lost ' + toString($Line/Quantity)) commit;
end;
create microflow T.SumLines ($Order: T.Order) returns Integer begin
  retrieve $Lines from $Order/T.Line_Order;
  $Sum = sum($Lines.Quantity);
  return $Sum;
end;

create module role T.Clerk;
create user role Clerk ( ModuleRoles: (T.Clerk) );
grant create, delete, read (Name, Quantity), write (Name) on entity T.Order to T.Clerk;`;

onEachEngine('event handlers and calculated attributes', (engine) => {
  test('the record tools fire handlers, which see past the rules and can fill in what is required', async () => {
    const app = await newApp(engine, MODEL);
    const ann = await app.user('ann', ['Clerk']);
    const order = await ann.create('Order', { Name: 'tea' });
    expect(order).toEqual({ id: order.id, $version: 1, Name: 'tea', Quantity: 0 });
    await ann.update('Order', order.id, { Name: 'milk' });
    expect([await app.column('Order', 'Code'), await app.column('Order', 'Stage')]).toEqual([['MILK'], ['new']]);
    expect(await app.column('Log', 'Text')).toEqual(['saved TEA', 'saved MILK']);
  });

  test('to a record tool a refusal is an error with its reason, and nothing stays', async () => {
    const app = await newApp(engine, MODEL);
    const operations = ['good', 'bad'].map((Name) => ({ op: 'create', objectName: 'Order', data: { Name } }));
    expect(await refusal(app.call('batch_records', { operations }))).toMatchObject({
      code: 'VALIDATION_ERROR',
      message: expect.stringMatching(/^operations\[1\]: .*Choose a better name \(Name\)$/),
    });
    expect((await refusal(app.create('Order', { Name: '' }))).message).toBe('Code is required.');
    expect([await app.column('Order', 'id'), await app.column('Log', 'id')]).toEqual([[], []]);
  });

  test('in a microflow a refusal skips that object, and a commit can go without events', async () => {
    const app = await newApp(engine, MODEL);
    const { validation } = await app.perform(
      'Boolean',
      `$Bad = create T.Order (Name = 'bad') commit;
      $Good = create T.Order commit;
      $Quiet = create T.Order (Name = 'bad', Code = 'q');
      commit $Quiet without events;
      return true;`,
    );
    expect(validation).toEqual([{ object: 'T.Order', field: 'Name', message: 'Choose a better name' }]);
    expect(await app.column('Order', 'Code')).toEqual(['UNNAMED', 'q']);
    expect(await app.column('Log', 'Text')).toEqual(['refused', 'saved UNNAMED']);
  });

  test('delete handlers fire for cascades too', async () => {
    const app = await newApp(engine, MODEL);
    const { id } = await app.create('Order', { Locked: true });
    await app.create('Line', { Quantity: 3, Line_Order: id });
    const remove = () => app.call('delete_record', { objectName: 'Order', recordId: id });
    expect((await refusal(remove())).message).toContain('before-delete');
    await app.update('Order', id, { Locked: false });
    await remove();
    expect((await app.column('Log', 'Text')).filter((text) => text.startsWith('lost'))).toEqual(['lost 3']);
    expect(await app.column('Line', 'id')).toEqual([]);
  });

  test('a calculated attribute is worked out at each reading', async () => {
    const app = await newApp(engine, MODEL);
    const { id } = await app.create('Order');
    await app.create('Line', { Quantity: 3, Line_Order: id });
    expect(await app.column('Order', 'Quantity')).toEqual([3]);
    const { result } = await app.perform(
      'Integer',
      `retrieve $Order from T.Order first;
      declare $Before Integer = $Order/Quantity;
      $Line = create T.Line (Quantity = 4, T.Line_Order = $Order);
      return $Before * 100 + $Order/Quantity;`,
    );
    expect(result).toBe(307);
  });

  test('a calculated attribute cannot write while records are read', async () => {
    const app = await newApp(engine, MODEL);
    await app.create('Order');
    await app.apply(`create or modify microflow T.SumLines ($Order: T.Order) returns Integer begin
      $Log = create T.Log commit; return 1; end;`);
    expect((await refusal(app.column('Order', 'Quantity'))).code).toBe('READ_ONLY');
  });
});
