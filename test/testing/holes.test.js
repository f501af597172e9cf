import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { sqlite } from '../support/engines.js';

const ME = "'[%CurrentUser%]'";
const MODEL = `create entity H.Team (Name: String, owner: AutoOwner); create entity H.Member;
  create entity H.Doc (Body: String, Locked: Boolean, owner: AutoOwner);
  create association H.Doc_Team from H.Doc to H.Team;
  create association H.Doc_Reviewer from H.Doc to System.User;
  create association H.Team_Users from H.Team to System.User type ReferenceSet;
  create association H.Member_Team from H.Member to H.Team;
  create association H.Member_User from H.Member to System.User;
  create module role H.R; create user role R (H.R);`;

const grant = (rights, entity, rest = '') => `grant ${rights} on entity H.${entity} to H.R ${rest};`;
const UNLOCKED = grant('write (Body)', 'Doc', 'where [not(Locked)]');
const OF_TEAM = grant('read *', 'Doc', `where [H.Doc_Team/H.Team/H.Team_Users = ${ME}]`);
const OF_MEMBER = grant('read *', 'Doc', `where [H.Doc_Team/H.Team/H.Member_Team/H.Member/H.Member_User = ${ME}]`);
const JOINS = grant('create, write *', 'Member', `where [H.Member_User = ${ME}]`);
const OWN = `where [System.owner = ${ME}]`;
const action = (head, guard = '') => `${grant('read *', 'Doc')} ${grant('write *', 'Doc', OWN)}
  ${head} create microflow H.Lock ($Doc: H.Doc) begin ${guard} change $Doc (Locked = true) commit; end;
  grant execute on microflow H.Lock to H.R;`;
const GUESTS = 'alter app security ( EnableGuestAccess: true, GuestUserRole: R );';
const manages = (role) => `create user role Admin (H.R) manage all roles;
  create user role Lead ( ModuleRoles: (H.R), ManageableRoles: (${role}) );`;

const HOLES = [
  [UNLOCKED + grant('write (Locked)', 'Doc'), 'revoke write (Locked) on entity H.Doc from H.R;'],
  [
    grant('write (Doc_Reviewer)', 'Doc', OWN) + grant('write (Locked)', 'Doc', `where [H.Doc_Reviewer = ${ME}]`),
    'H.Doc.Doc_Reviewer',
  ],
  [OF_TEAM + grant('write *', 'Team'), 'H.Team.Team_Users'],
  [OF_MEMBER + JOINS + grant('read *', 'Team'), 'H.Member.Member_Team'],
  [action(''), 'H.Lock changes whichever $Doc'],
  [GUESTS + grant('create, write (Body)', 'Doc'), 'anyone can read and change H.Doc'],
  [manages('Admin'), 'Lead can give itself Admin, and then every role'],
];

const SOUND = [
  grant('write *', 'Doc', 'where [not(Locked)]'),
  UNLOCKED + grant('write (Locked)', 'Doc', `${OWN} with check [Locked]`),
  UNLOCKED + grant('write *', 'Doc'),
  OF_TEAM + grant('write *', 'Team', OWN),
  OF_MEMBER + JOINS,
  action('@applyentityaccess'),
  action('', "if $Doc/System.owner != $currentUser then throw 'Not yours'; end if;"),
  GUESTS + grant('create, read *', 'Doc'),
  manages('R'),
];

const holesOf = ({ warnings }) => warnings.flatMap(({ code, message }) => (code === 'access-hole' ? message : []));

test('a change warns of the holes that it opens, and of nothing like them', async () => {
  const app = await newApp(sqlite, MODEL);
  const tried = async (script) => holesOf(await app.apply(script, { dryRun: true }));
  for (const [script, text] of HOLES) expect(await tried(script), script).toEqual([expect.stringContaining(text)]);
  for (const script of SOUND) expect(await tried(script), script).toEqual([]);

  const [[script, fix]] = HOLES;
  await app.apply(script);
  expect(await tried('rename entity H.Doc to Paper; alter entity H.Paper add attribute More: String;')).toEqual([]);
  await app.apply(fix);
  expect(await tried(grant('write (Locked)', 'Doc'))).toHaveLength(1);
});

test.each([['bank/bank.mdl'], ['crm/crm.mdl', 'demo/pages.mdl'], ['expenses/expenses.mdl'], ['mendix/starter.mdl']])(
  'the example %s has none',
  async (...files) => {
    const script = files.map((file) => readFileSync(`examples/${file}`, 'utf8').replace(/^mdl 1;/m, '')).join('\n');
    expect(holesOf(await (await newApp(sqlite)).apply(`mdl 1;\n${script}`, { dryRun: true }))).toEqual([]);
  },
);
