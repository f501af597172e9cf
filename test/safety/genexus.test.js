import { expect, test } from 'vitest';
import { exportOf, LIBRARY, transaction } from '../genexus/library.js';
import { newKb } from '../genexus/support.js';

test('a conversion names the procedures and the sizes of numbers that it leaves behind', async () => {
  const { call, write } = await newKb(LIBRARY);
  await write('create', { type: 'procedure', name: 'AddFines', source: '' });
  const notes = (await call('to_mdl', {})).notes.join('\n');
  expect(notes).toMatch(/Procedures and data providers are not carried over: .*AddFines/);
  expect(notes).toContain('A Numeric takes more digits here');
});

test('a conversion names the foreign keys that no longer have to agree', async () => {
  const show = transaction(['Show', 'ShowId*', ['Seat', 'SeatNo*'], ['Slot', 'SlotNo*']]);
  const { call } = await newKb(exportOf([show, transaction(['Ticket', 'TicketId*', 'ShowId', 'SeatNo', 'SlotNo'])]));
  expect((await call('to_mdl', {})).notes.join('\n')).toMatch(/references of Ticket .* have the same ShowId/);
});

test('a new variable without a type is based on the attribute of its name', async () => {
  const { write, exported } = await newKb(LIBRARY);
  await write('create', { type: 'procedure', name: 'Find', source: '' });
  await write('variable', { name: 'Find', type: 'procedure', action: 'add', varName: 'CityId' });
  expect(await exported({ name: 'Find' })).toContain('<Value>Attribute:CityId</Value>');
});
