import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
  create entity A.Memo (Title: String(20));
  create association A.Memo_Audience from A.Memo to System.UserRole type ReferenceSet;
  create module role A.Staff; create user role Staff (A.Staff); create user role Board (A.Staff);
  grant read (Title) on entity A.Memo to A.Staff
    where [A.Memo_Audience/System.UserRole/System.UserRoles = '[%CurrentUser%]'];
  create view entity A.Held (Total: Integer) as (
    select count(r.id) as Total from System.User as u inner join u/System.UserRoles/System.UserRole as r);
  create microflow A.CountRoles ($User: System.User) returns Integer begin
    retrieve $Roles from $User/System.UserRoles;
    $Count = count($Roles);
    return $Count;
  end;`;

onEachEngine('a dropped user role', (engine) => {
  test('gives no access by a path, and is counted nowhere, until the drop is reverted', async () => {
    const app = await newApp(engine, MODEL);
    const ann = await app.user('ann', ['Staff', 'Board']);
    const [board] = await app.column('UserRole', 'id', { where: { Name: 'Board' } });
    await app.create('Memo', { Title: 'Merger', Memo_Audience: [board] });
    const seen = async () => [
      await ann.column('Memo', 'Title'),
      await app.column('Held', 'Total'),
      Number((await app.call('run_action', { actionName: 'A.CountRoles', recordId: ann.id })).result),
    ];
    const { change } = await app.apply('drop user role Board;', { confirm: true });
    expect(await seen()).toEqual([[], [1], 1]);
    await app.call('revert_change', { change, confirm: true });
    expect(await seen()).toEqual([['Merger'], [2], 2]);
  });
});
