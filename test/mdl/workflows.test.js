import { describe, expect, test } from 'vitest';
import { bindMicroflow } from '../../src/mdl/microflow/bind.ts';
import { Domain } from '../../src/mdl/model/domain.ts';
import { printElement } from '../../src/mdl/print/print-element.ts';
import { errorsOf, run } from '../support/mdl.js';
import { applied, boundIn, SHOP, withUnchecked, workflow } from './workflows.js';

const SOON = 'addDays([%CurrentDateTime%], 1)';
const YES_NO = "outcomes 'Yes' { } 'No' { }";
const EVERYTHING = workflow(
  `@annotation 'First' user task Look 'Look at it' page S.Task targeting role Manager, Finance auto assign single user
    task name 'Order of {1}' with ({1} = $Order/Description) due date ${SOON}
    outcomes 'Yes' { call microflow S.Tell with (S.Tell.Text = '''it''''s '' + $order/Buyer'); } 'Again' { jump to Look; }
    boundary event non interrupting timer $ParentTask/DueDate repeat every 2 days at most 3 times { call microflow S.Bill; }
    boundary event interrupting notification Withdrawn 'Taken back' { end workflow; };
  multi user task Vote 'Vote' targeting xpath '[System.UserRoles = ''[%UserRole_Finance%]''][Name != $Order/Buyer]'
    participants 50 percent decide by threshold 2 votes fallback 'no' await all users ${YES_NO};
  call microflow S.Measure(Order = $WorkflowContext) as Measuring outcomes 'S.Size.Small' -> { } 'Large' -> { } '' -> { };
  decision Big '$Order/Size = S.Size.Large and $Order/Total > 5' outcomes true -> { call workflow S.Child; } default -> { };
  parallel split path 1 { wait for timer Pause ${SOON}; } path 2 { notification Go; };
  event subprocess Stop on interrupting notification Cancel { call microflow S.Ship; };`,
  'on workflow events (WorkflowFailed) microflow S.Watch on any workflow event microflow S.Watch',
);
const FULL = applied(EVERYTHING);

test('every form binds, and is stored as a text that changes nothing', () => {
  const { steps, errors, warnings, handlers, eventSubprocesses, cannotRun } = boundIn(FULL);
  expect([errors, warnings, cannotRun]).toEqual([[], [], undefined]);
  const [look, vote, measure, big, split] = steps;
  expect(look).toMatchObject({
    name: 'Look',
    caption: 'Look at it',
    autoAssign: true,
    title: { parameters: [{ written: '$WorkflowContext/Description' }] },
    targeting: { written: "[System.UserRoles = '[%UserRole_Manager%]' or System.UserRoles = '[%UserRole_Finance%]']" },
    outcomes: [
      {
        steps: [
          {
            call: { arguments: [{ value: { slot: 0 } }, { value: { written: "'it''s ' + $WorkflowContext/Buyer" } }] },
          },
        ],
      },
      { steps: [{ kind: 'jump', target: look.id }] },
    ],
    boundaryEvents: [
      { interrupting: false, trigger: { repeat: { every: 2, unit: 'day', times: 3 } } },
      { interrupting: true, caption: 'Taken back', trigger: { name: 'Withdrawn' } },
    ],
  });
  expect(vote.voting).toMatchObject({
    participants: { kind: 'percent', amount: 50 },
    rule: { kind: 'threshold', unit: 'votes', amount: 2, fallback: { value: 'No' } },
    awaitsAll: true,
  });
  expect(vote.targeting.retrieve.arguments).toHaveLength(1);
  expect([measure.name, ...measure.outcomes.map(({ value }) => value)]).toEqual(['Measuring', 'Small', 'Large', null]);
  expect(big.outcomes).toMatchObject([{ value: true, steps: [{ kind: 'call-workflow' }] }, { kind: 'default' }]);
  expect(split.paths.map(({ steps: [{ name }] }) => name)).toEqual(['Pause', 'Go']);
  expect(handlers.map(({ events }) => events)).toEqual([['WorkflowFailed'], 'any']);
  expect(eventSubprocesses).toMatchObject([{ name: 'Stop', interrupting: true, trigger: { name: 'Cancel' } }]);
  const text = printElement(FULL.find('workflow', 'S.W'));
  expect(printElement(run(text, SHOP).model.find('workflow', 'S.W'))).toBe(text);
});

test('alter workflow takes its operations in braces too', () => {
  const script = `alter workflow S.W {
    set (Display: 'Buy {1}' with ({1} = $Order/Buyer), DueDate: ${SOON});
    set (Targeting: xpath [Name = 'ann']) on Look;
    insert before Vote { wait for notification Ready; }
    insert into Look { outcomes 'No' { } 'Never' { end workflow; } }
    insert into 'parallel split' { path { call microflow S.Ship; } }
    replace Measuring with { call microflow S.Bill; }
    drop Look outcome 'Again', Look boundary event 1, 'parallel split' path 1, Big;
  };`;
  const { title, dueDate, steps } = boundIn(applied(script, FULL));
  const [look, split] = [steps[0], steps.at(-1)];
  expect([title.text, dueDate.written, look.targeting.written]).toEqual(['Buy {1}', SOON, "[Name = 'ann']"]);
  expect(steps.map(({ name }) => name)).toEqual(['Look', 'Ready', 'Vote', 'Bill', 'Split']);
  expect(look.outcomes.map(({ value }) => value)).toEqual(['Yes', 'No', 'Never']);
  expect([...look.boundaryEvents, ...split.paths.map((path) => path.steps[0])].map(({ name }) => name)).toEqual([
    'Withdrawn',
    'Go',
    'Ship',
  ]);
});

const vote = (words, outcomes = YES_NO) => `multi user task T 'T' ${words} ${outcomes};`;
const task = (words) => `user task T 'T' ${words} ${YES_NO};`;

test.each([
  ["usr task T 'T';", 'Did you mean user task?'],
  ['return;', 'write: end workflow;'],
  [task('page S.Task targetting role Manager'), 'Did you mean targeting?'],
  [task('targeting role Managr'), 'Did you mean Manager?'],
  [task('targeting role Manager where [Active]'), /write: targeting xpath .*id != /],
  [task('targeting role S.Approver'), /is a module role.*such as (Manager|Finance)/],
  [task("targeting xpath [Nme = 'x']"), 'Did you mean Name?'],
  [task("targeting xpath [id = '[%CurrentUser%]']"), 'has no current user'],
  [task('targeting microflow S.Ship'), 'must return a list of System.User here, but it returns nothing'],
  [task('targeting groups microflow S.People'), 'must return a list of System.WorkflowGroup'],
  [task('on created microflow S.Tell'), 'also needs Text, a String. Here it can only take'],
  [task('page S.DraftPage'), 'needs $Draft, but here a page can only take'],
  [task('page S.Tsk'), 'Did you mean S.Task?'],
  [task('due date 5'), 'A due date must be a DateTime'],
  [task("description 'Of {1}'"), '{1} has no value'],
  [task('participants 2'), '"participants" is not for a step "user task"'],
  [task('page S.Task page S.Task'), 'is given twice'],
  ["user task T 'T';", "Add: outcomes 'Done' { }"],
  ["user task T 'T' outcomes 'A' { } 'a' { };", 'is given twice'],
  ["user task T 'T' outcomes 'A' { wait for notification; };", 'single outcome'],
  [task('') + task(''), 'Two steps are named T'],
  [vote('participants 120 percent'), 'from 1 to 100'],
  [vote('decide by majority more than half'), "fallback 'No'"],
  [vote("decide by consensus fallback 'Nope'"), 'The task has Yes, No'],
  [vote("decide by veto 'No'", `${YES_NO} 'Later' { }`), 'two outcomes'],
  [vote("participants 2 decide by threshold 3 votes fallback 'No'"), 'cannot give 3 votes'],
  [vote('decide by microflow S.Ship'), 'must return a String'],
  ['call microflow S.Shp;', 'Did you mean S.Ship?'],
  ['call microflow S.Tell;', 'also needs Text, a String. Give it, as in S.Tell(Text = …)'],
  ["call microflow S.Tell(Txt = 'x');", 'Did you mean Text?'],
  ['call microflow S.Tell(Text = 1);', 'must be a String'],
  ['call microflow S.Ship outcomes true -> { } false -> { };', 'the microflow returns nothing'],
  ["call microflow S.Measure outcomes 'Small' -> { };", "no outcome for 'Large'"],
  ["decision $Order/Size outcomes 'Smal' -> { } default -> { };", 'Did you mean Small?'],
  ["decision $Order/Size outcomes 'Not so' -> { };", 'not a valid enumeration value'],
  ['decision $Order/Total outcomes default -> { };', 'needs a Boolean or an enumeration, but this is a Decimal'],
  ["decision '$Order/Totl > 1' outcomes default -> { };", 'Did you mean Total?'],
  ['decision $Ordr/Total > 1 outcomes default -> { };', 'Unknown variable $Ordr'],
  ['decision $Order/Total > 1 outcomes true -> { };', 'no outcome for false'],
  ['call workflow S.Child(Order = $WorkflowInstance);', 'must be an object of S.Order'],
  ['wait for timer 5;', 'such as addDays('],
  ['wait for timer $ParentTask/DueDate;', 'Unknown variable $ParentTask'],
  [`wait for timer ${SOON} boundary event timer ${SOON};`, '"boundary event" is not for'],
  [`wait for notification boundary event interrupting timer ${SOON} { };`, 'Finish its block with "end workflow;"'],
  [`wait for notification N boundary event non interrupting timer ${SOON} { jump to N; };`, 'cannot enter or leave'],
  ['wait for notification N; parallel split path 1 { jump to N; } path 2 { };', 'cannot enter or leave'],
  ['wait for notification Paid; jump to Payd;', 'Did you mean Paid?'],
  ['call microflow S.Ship; call microflow S.Ship; jump to Ship;', 'Several steps are called Ship'],
  ["user task T 'T' outcomes 'A' { end workflow; call microflow S.Ship; } 'B' { };", 'never reached'],
  ['event subprocess E;', 'needs its start'],
])('%s', (steps, complaint) => {
  expect(errorsOf(workflow(steps), SHOP)).toEqual([
    expect.stringMatching(complaint.source ? complaint : RegExp(complaint.replace(/[$()?{}.]/g, '\\$&'))),
  ]);
});

test.each([
  ['parameter $D: S.Draft', 'needs a persistent entity'],
  ['', 'Add: parameter $WorkflowContext'],
  ["parameter $O: S.Order dispaly 'x'", 'Did you mean display?'],
  ['parameter $O: S.Order on workflow events (WorkflowFaild) microflow S.Watch', 'Did you mean WorkflowFailed?'],
])('the header "%s" is refused', (header, complaint) => {
  const script = `create workflow S.W ${header} begin wait for notification; end workflow;`;
  expect(errorsOf(script, SHOP)).toEqual([expect.stringContaining(complaint)]);
});

test.each([
  [task(''), 'targets nobody'],
  [vote('targeting role Manager'), "If the votes differ, the outcome is the first one, 'Yes'"],
  ["decision $Order/Size outcomes 'Small' -> { } 'Large' -> { };", 'if the value is empty'],
])('%s gets a warning', (steps, warning) => {
  expect(run(workflow(steps), SHOP).warnings.map(({ message }) => message)).toEqual([expect.stringContaining(warning)]);
});

describe('a change of what a workflow uses', () => {
  test.each([
    ['rename entity S.Order to Purchase', 'parameter $Order: S.Purchase'],
    [
      'alter entity S.Order rename attribute Buyer to Client',
      "'''it''''s '' + $order/Client'",
      '[Name != $Order/Client]',
    ],
    ['rename microflow S.Tell to Say', 'call microflow S.Say', '(S.Say.Text ='],
    ['rename user role Finance to Money', 'role Manager, Money', "''[%UserRole_Money%]''"],
    ['alter enumeration S.Size rename value Large to Big', "'Big' ->", '= S.Size.Big and'],
    ['rename enumeration S.Size to Bulk', "'S.Bulk.Small' ->"],
    ['rename workflow S.Child to Sub', 'call workflow S.Sub'],
    ['rename page S.Task to Inbox', 'page S.Inbox'],
  ])('%s follows into it', (statement, ...texts) => {
    const model = applied(`${statement};`, FULL);
    for (const text of texts) expect(printElement(model.find('workflow', 'S.W'))).toContain(text);
    expect(boundIn(model).errors).toEqual([]);
  });

  test.each([
    ['alter entity S.Order drop attribute Buyer;', 'Buyer is still used by the workflow S.W'],
    ['drop user role Manager;', 'Manager is still used by the workflow S.W'],
    ['alter enumeration S.Size add value Huge;', "break the workflow S.W: There is no outcome for 'Huge'"],
    [
      'create or modify microflow S.Bill ($N: Integer) begin return; end;',
      'break the workflow S.W: S.Bill also needs N',
    ],
  ])('%s is refused', (script, complaint) => {
    expect(errorsOf(script, FULL)).toEqual([expect.stringContaining(complaint)]);
  });
});

test('a wrong workflow that an earlier release stored opens, says why it cannot run, and blocks no change', () => {
  const old = withUnchecked(
    'workflow',
    'S.W',
    workflow("call microflow S.Ship; ring bell 'twice'; call microflow S.Gone;"),
  );
  const { cannotRun, steps } = boundIn(old);
  expect([cannotRun, ...steps.map(({ kind }) => kind)]).toEqual([
    expect.stringContaining('"ring"'),
    'call-microflow',
    'broken',
    'broken',
  ]);
  const script = "rename microflow S.Ship to Send; rename module S to T; alter workflow T.W set display 'x';";
  expect(printElement(run(script, old).model.find('workflow', 'T.W'))).toMatch(/T\.Send.*ring bell 'twice'.*T\.Gone/s);
  expect(errorsOf('drop microflow S.Ship;', old)).toEqual([expect.stringContaining('still used by the workflow S.W')]);
});

describe('the activities of a microflow', () => {
  const microflow = (body) =>
    `create or modify microflow S.M ($O: S.Order, $W: System.Workflow, $T: System.WorkflowUserTask, $D: System.WorkflowDefinition)
    begin ${body}; end;`;
  const boundBody = (model) => bindMicroflow(new Domain(model), model.find('microflow', 'S.M')).body;

  test.each([
    ['$R = call workflow S.Child($O)', { name: 'start' }, 'object'],
    ['call workflow S.Child (WorkflowContext = $O)', { name: 'start', context: { name: 'O' } }],
    ["set task outcome $T 'Yes'", { name: 'set-outcome', outcome: 'Yes' }],
    ['open user task $T', { name: 'open-task' }],
    ['open workflow $W', { name: 'open' }],
    ['$R = notify workflow $W target S.Child.Paid', { name: 'notify', target: 'Paid' }, 'Boolean'],
    ['workflow operation continue $W', { name: 'continue' }],
    ["workflow operation abort $W reason 'No' + $O/Buyer", { name: 'abort', reason: { kind: 'function' } }],
    ["workflow operation abort $W (reason: 'No')", { name: 'abort', reason: { text: { value: 'No' } } }],
    ['$R = get workflow data $W as S.Child', { name: 'get-context' }, 'object'],
    ['$R = get workflows for $O', { name: 'get-instances' }, 'list'],
    ['$R = get workflow activity records $W', { name: 'get-records' }, 'list'],
    ['lock workflow $D (pauseAllWorkflows: true)', { name: 'lock', definition: { name: 'D' }, withInstances: true }],
    ['unlock workflow S.Child unpause all', { name: 'unlock', workflow: { kind: 'workflow' }, withInstances: true }],
    ['lock workflow all', { name: 'lock', workflow: undefined, withInstances: false }],
  ])('%s', (text, action, result) => {
    const model = applied(microflow(text));
    const [step] = boundBody(model);
    expect([step.action, step.result?.type.kind]).toMatchObject([action, result]);
    expect(printElement(model.find('microflow', 'S.M'))).toContain(`${text};`);
  });

  test.each([
    ['call workflow S.Chld($O)', 'Did you mean S.Child?'],
    ['call workflow S.Child($W)', 'must be an object of S.Order'],
    ["set task outcome $W 'Yes'", 'must be an object of System.WorkflowUserTask'],
    ['notify workflow $W target S.Child.Payd', 'Did you mean Paid?'],
    ['workflow operation pase $W', 'Did you mean pause?'],
    ['$R = open workflow $W', 'gives no result'],
  ])('%s is refused, but a stored one only cannot run', (text, complaint) => {
    expect(errorsOf(microflow(text), SHOP)).toEqual([expect.stringContaining(complaint)]);
    const old = withUnchecked('microflow', 'S.M', microflow(text));
    expect(boundBody(old)).toMatchObject([{ kind: 'unsupported' }]);
    expect(errorsOf('rename entity S.Order to Purchase;', old)).toEqual([]);
  });

  test('follow renames, and hold on to the workflow', () => {
    const model = applied(`create microflow S.M ($W: System.Workflow) returns String begin
      notify workflow $W target S.Child.Paid; $O = get workflow data $W as S.Child; return $O/Buyer; end;`);
    const renamed = applied(
      'alter entity S.Order rename attribute Buyer to Client; rename workflow S.Child to Sub;',
      model,
    );
    expect(printElement(renamed.find('microflow', 'S.M'))).toMatch(/S\.Sub\.Paid.*as S\.Sub.*\$O\/Client/s);
    expect(errorsOf('drop workflow S.Child;', model)).toEqual([
      expect.stringContaining('still used by the microflow S.M'),
    ]);
    expect(errorsOf('alter workflow S.Child drop activity Paid;', model)).toEqual([
      expect.stringContaining('no notification Paid'),
    ]);
  });
});
