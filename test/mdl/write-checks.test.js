import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';

const MODEL = `create entity A.Claim (Amount: Decimal, Status: String(20)); create module role A.Clerk;`;
const DRAFT = `on entity A.Claim to A.Clerk where [Status = 'Draft']`;

const grantsOf = async (app) => (await app.mdl('describe entity A.Claim'))[0].match(/^(grant|revoke) .*/gm);

test('a check is kept, printed, shown and planned in both spellings of a grant', async () => {
  const app = await newApp(sqlite, MODEL);
  const { access } = await app.apply(`
    grant write (Status) ${DRAFT} with check [Status = 'Sent'];
    grant A.Clerk on A.Claim (create) where '[Amount < 5]' WITH CHECK none;`);
  expect(access).toEqual([
    'A.Clerk (in no user role) gains create on A.Claim where [Amount < 5] with check none',
    `A.Clerk (in no user role) gains read (Status), write (Status) on A.Claim where [Status = 'Draft'] with check [Status = 'Sent']`,
  ]);
  expect(await grantsOf(app)).toEqual([
    'grant create on entity A.Claim to A.Clerk where [Amount < 5] with check none;',
    `grant write (Status) ${DRAFT} with check [Status = 'Sent'];`,
  ]);
  const [shown, listed] = await app.mdl(
    `show access on A.Claim; select distinct WriteCheck from CATALOG.permissions where ElementName = 'A.Claim' order by 1`,
  );
  expect(shown.map(({ Check }) => Check)).toEqual(['none', `[Status = 'Sent']`]);
  expect(listed.map(({ WriteCheck }) => WriteCheck)).toEqual([`[Status = 'Sent']`, 'none']);
});

test('checks add up within a script, and a later script states them anew', async () => {
  const script = `grant delete, write * ${DRAFT}; revoke write (Status) on entity A.Claim from A.Clerk;
    grant write * ${DRAFT} with check [Status = 'Sent'];
    revoke write (Amount) on entity A.Claim from A.Clerk where [Status = 'Draft'] with check [Status='Sent'];
    grant write (Status) ${DRAFT} with check none;`;
  const app = await newApp(sqlite, MODEL + script);
  const first = await grantsOf(app);
  expect(first).toHaveLength(5);
  expect((await app.apply(first.join('\n'))).change).toBeNull();
  await app.apply(`grant read (Amount) ${DRAFT};`);
  expect(await grantsOf(app)).toEqual(first);

  const { change, access } = await app.apply(`grant write * ${DRAFT} with check [Status != 'Paid'];`);
  expect(access.join('\n')).toMatch(/loses write \(Status\) .* with check none/);
  expect(await grantsOf(app)).toEqual([
    `grant delete, read * ${DRAFT};`,
    `grant read *, write * ${DRAFT} with check [Status != 'Paid'];`,
  ]);
  expect((await refusal(app.call('revert_change', { change }))).code).toBe('CONFIRMATION_REQUIRED');
  await app.call('revert_change', { change, confirm: true });
  expect(await grantsOf(app)).toEqual(first);
});

test('a later check replaces an earlier one however the XPath is spelled', async () => {
  const app = await newApp(sqlite, `${MODEL} grant write (Status) ${DRAFT} with check none;`);
  const narrower = `grant write (Status) ${DRAFT.replace('Status', 'status')} with check [Status = 'Sent'];`;
  await app.apply(narrower);
  expect(await grantsOf(app)).toEqual([narrower]);
});

test('the names in a check are resolved, follow a rename and keep their attribute from being dropped', async () => {
  const app = await newApp(sqlite, `${MODEL} grant create on entity A.Claim to A.Clerk with check [Amount < 5];`);
  const slip = await refusal(app.apply('grant create on entity A.Claim to A.Clerk with check [Amont < 9];'));
  expect(slip.diagnostics[0].message).toMatch(/Amont.*Did you mean Amount/);
  await app.apply('alter entity A.Claim rename attribute Amount to Sum;');
  expect(await grantsOf(app)).toEqual(['grant create on entity A.Claim to A.Clerk with check [Sum < 5];']);
  const drop = await refusal(app.apply('alter entity A.Claim drop attribute Sum;', { confirm: true }));
  expect(JSON.stringify(drop)).toContain('with check [Sum < 5]');
});

test('a check on a grant that cannot write gets a warning', async () => {
  const app = await newApp(sqlite, MODEL);
  const { warnings } = await app.apply('grant read * on entity A.Claim to A.Clerk with check [Amount < 5];');
  expect(warnings).toMatchObject([{ code: 'no-effect', message: expect.stringContaining('neither create nor write') }]);
});
