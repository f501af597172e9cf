import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const SALES = 'create entity A.Sale (Seller: String(20), Total: Integer);';
const BY_SELLER = 'select s.Seller as Seller, sum(s.Total) as Total from A.Sale as s group by s.Seller';
const view = (query) => `create view entity A.Row (Seller: String(20), Total: Integer) as (${query});`;

onEachEngine('view entities', (engine) => {
  test.each([
    ['groups', BY_SELLER],
    ['ordered groups', `${BY_SELLER} order by Total limit 10`],
    [
      'an ordered subquery',
      `select q.Seller as Seller, q.Total as Total from (${BY_SELLER} order by Total limit 10) as q`,
    ],
    ['the first records', 'select s.Seller as Seller, s.Total as Total from A.Sale as s limit 10'],
  ])('the id of a row of %s never finds another row', async (_, query) => {
    const app = await newApp(engine, SALES + view(query));
    const first = await app.create('Sale', { Seller: 'ann', Total: 1 });
    await app.create('Sale', { Seller: 'bob', Total: 2 });
    const [ann, bob] = (await app.query('Row')).records;
    await app.create('Sale', { Seller: 'cy', Total: 3 });
    expect([ann.Seller, (await app.get('Row', bob.id)).Seller]).toEqual(['ann', 'bob']);
    await app.delete('Sale', first.id);
    expect((await refusal(app.get('Row', ann.id))).code).toBe('NOT_FOUND');
    expect(await app.column('Row', 'Seller')).toEqual(['bob', 'cy']);
  });

  test('upper and lower know the letters of every alphabet', async () => {
    const app = await newApp(
      engine,
      `${SALES} create view entity A.Cases (Up: String, Down: String) as (
        select upper(s.Seller) as Up, lower(s.Seller) as Down from A.Sale as s);`,
    );
    await app.create('Sale', { Seller: 'Việt Ỷ οδός Հայ' });
    expect((await app.query('Cases')).records).toMatchObject([{ Up: 'VIỆT Ỷ ΟΔΌΣ ՀԱՅ', Down: 'việt ỷ οδός հայ' }]);
  });
});
