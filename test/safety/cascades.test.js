import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { matching, newLoadingApp } from '../transfer/support.js';

const MINE = `where [System.owner = '[%CurrentUser%]']`;
const ROLES = 'create module role A.Member; create user role Member (A.Member);';

const PINS = `${ROLES}
  create entity A.Tag (Name: String(9) unique, owner: AutoOwner);
  create entity A.Pin (Name: String(9) unique, owner: AutoOwner);
  create association A.Pin_Tag from A.Pin to A.Tag on from delete cascade;
  create association A.Pin_Extras from A.Pin to A.Tag type ReferenceSet on from delete cascade;
  create association A.Pin_Next from A.Pin to A.Pin on from delete cascade;
  grant read * on entity A.Tag to A.Member;
  grant create, delete, write * on entity A.Tag to A.Member ${MINE};
  grant create, read *, write * on entity A.Pin to A.Member;
  grant delete on entity A.Pin to A.Member where [Name != 'kept'];`;

const BOARDS = `${ROLES}
  create entity A.Board (Name: String, owner: AutoOwner);
  create entity A.List (Name: String);
  create entity A.Card (Name: String);
  create association A.List_Board from A.List to A.Board on delete cascade;
  create association A.Card_List from A.Card to A.List on delete cascade;
  grant create, delete, write * on entity A.Board to A.Member ${MINE};
  grant create, read *, write * on entity A.List to A.Member;
  grant create, read *, write * on entity A.Card to A.Member;`;

onEachEngine('a cascade passes no delete right on', (engine) => {
  test('a reference that deletes its target takes only records that the caller may delete', async () => {
    const app = await newApp(engine, PINS);
    const ann = await app.user('ann', ['Member']);
    const [others, own] = [(await app.create('Tag')).id, (await ann.create('Tag')).id];
    const pin = (await ann.create('Pin', { Pin_Tag: own })).id;
    for (const data of [{ Pin_Tag: others }, { Pin_Extras: [own, others] }, { Pin_Extras: { add: [others] } }]) {
      for (const write of [() => ann.create('Pin', data), () => ann.update('Pin', pin, data)])
        expect(await refusal(write())).toMatchObject({
          code: 'FORBIDDEN',
          message: expect.stringMatching(/may delete/),
        });
    }
    await ann.delete('Pin', pin);
    expect(await app.column('Tag', 'id')).toEqual([others]);
  });

  test('such a reference can be sent back unchanged', async () => {
    const app = await newApp(engine, PINS);
    const ann = await app.user('ann', ['Member']);
    const tag = (await app.create('Tag')).id;
    const pin = await app.create('Pin', { Pin_Tag: tag, Pin_Extras: [tag] });
    expect((await ann.update('Pin', pin.id, { ...pin, Name: 'new' })).record.Name).toBe('new');
  });

  test('a load obeys that too, also for a row further down', async () => {
    const app = await newLoadingApp(engine, PINS);
    await app.user('ann', ['Member']);
    await app.create('Tag', { Name: 'others' });
    for (const rows of ['Name,Pin_Tag\na,others\n', 'Name,Pin_Next\na,kept\nkept,\n'])
      expect(await app.faults('Pin', rows, '--as', 'ann')).toEqual(
        matching(/^2.* only at records that you may delete/),
      );
    expect((await app.load('Pin', 'Name,Pin_Next\na,b\nb,\n', '--as', 'ann')).created).toBe(2);
  });

  test('a record that the caller cannot delete cannot be moved under one that it can', async () => {
    const app = await newApp(engine, BOARDS);
    const ann = await app.user('ann', ['Member']);
    const listOf = async (user) => (await user.create('List', { List_Board: (await user.create('Board')).id })).id;
    const [mine, alsoMine, others, alsoOthers] = [
      await listOf(ann),
      await listOf(ann),
      await listOf(app),
      await listOf(app),
    ];
    const card = (await app.create('Card', { Card_List: others })).id;
    expect((await refusal(ann.update('Card', card, { Card_List: mine }))).code).toBe('FORBIDDEN');
    await ann.update('Card', card, { Card_List: alsoOthers });
    const own = (await ann.create('Card', { Card_List: mine })).id;
    await ann.update('Card', own, { Card_List: alsoMine });
    for (const board of await ann.column('Board', 'id')) await ann.delete('Board', board);
    expect(await app.column('Card', 'id')).toEqual([card]);
  });
});
