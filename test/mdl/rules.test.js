import { expect, test } from 'vitest';
import { meaning, run } from '../support/mdl.js';

const MODEL = `create entity M.A (Name: String, owner: AutoOwner); create module role M.R;
  create association M.A_Viewers from M.A to System.User type ReferenceSet;`;

test('a rule is the same in any case of its names, but not of its text', () => {
  const granted = `${MODEL} grant M.R on M.A (read *) where [System.owner = '[%CurrentUser%]' and Name = 'It''s'];`;
  const revoking = (text) =>
    meaning(`${granted} revoke all on entity M.A from M.R where [OWNER = '[%currentuser%]'][name = ${text}];`);
  expect(revoking("'It''s'")).toEqual(meaning(MODEL));
  expect(revoking("'It''S'")).toEqual(meaning(granted));
});

test('restating an association keeps the rights to it, even before its new target exists', () => {
  const script = `${MODEL} grant M.R on M.A (read (A_Viewers));
    create or modify association M.A_Viewers from M.A to M.Later; create entity M.Later;`;
  expect(meaning(script)['entity M.A']).toContain('grant read (A_Viewers)');
});

test('!= over many records gets one warning, which gives the form that was probably meant', () => {
  const warnings = (xpath) =>
    run(`${MODEL} grant M.R, M.User on M.A (read *) where ${xpath};`).warnings.map(({ message }) => message);
  expect(warnings("[M.A_Viewers != '[%CurrentUser%]']")).toEqual([
    expect.stringContaining("write [not(M.A_Viewers = '[%CurrentUser%]')]."),
  ]);
  expect(warnings("[System.owner/System.User/Name != 'x'][M.A_Viewers != empty]")).toEqual([]);
});
