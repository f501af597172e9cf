import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
  create entity Desk.Ticket (Notes: String default '', NotedAt: DateTime);
  create association Desk.Ticket_Judge from Desk.Ticket to System.User;
  create module role Desk.Staff; create user role Staff (Desk.Staff);
  grant read * on entity Desk.Ticket to Desk.Staff;
  create demo user 'ann' (Staff);
  create microflow Desk.Note ($Ticket: Desk.Ticket, $Text: String) begin
    change $Ticket (Notes = $Ticket/Notes + $Text, NotedAt = [%CurrentDateTime%]) commit;
  end;
  create microflow Desk.Sign ($Ticket: Desk.Ticket, $Workflow: System.Workflow) begin
    retrieve $Vote from System.WorkflowEndedUserTaskOutcome
      where [System.WorkflowEndedUserTaskOutcome_WorkflowEndedUserTask/System.WorkflowEndedUserTask/System.WorkflowEndedUserTask_Workflow = $Workflow]
      sort by Time desc first;
    change $Ticket (Ticket_Judge = $Vote/System.WorkflowEndedUserTaskOutcome_User) commit;
  end;
  create workflow Desk.Handle parameter $Ticket: Desk.Ticket begin
    user task Judge 'Judge' targeting role Staff outcomes 'Yes' { call microflow Desk.Sign; } 'No' { }
      boundary event non interrupting timer addHours([%CurrentDateTime%], 4) repeat every 1 hour at most 3 times {
        call microflow Desk.Note(Text = 'r');
      };
    user task Check 'Check' targeting role Staff outcomes 'Yes' { call microflow Desk.Sign; } 'No' { };
    wait for timer addDays([%CurrentDateTime%], 1);
    wait for timer addDays([%CurrentDateTime%], 1);
    call microflow Desk.Note(Text = 'end');
  end workflow;
  create microflow Desk.Open () returns Desk.Ticket begin
    $Ticket = create Desk.Ticket commit;
    call workflow Desk.Handle($Ticket);
    return $Ticket;
  end;`;

const OPEN = 'declare $Start DateTime = [%CurrentDateTime%]; $T = call microflow Desk.Open ();';

onEachEngine('a case that waits', (engine) => {
  test('fires its own timers, each at its time, and leaves the clock and the jobs of the workspace alone', async () => {
    const app = await newApp(engine, MODEL);
    const run = (cases) => app.call('run_tests', { cases });
    const users =
      "$A = create System.User (Name = 'a'); $B = create System.User (Name = 'b'); as $A with Staff; as $B with Staff; as owner;";
    const vote = (user) =>
      `as $${user}; retrieve $Of${user} from System.WorkflowUserTask first; set task outcome $Of${user} 'Yes'; as owner;
       expect $T/Desk.Ticket_Judge = $${user};`;
    await app.call('run_action', { actionName: 'Desk.Open' });
    const jobs = () => app.sql('SELECT id, state, due_at FROM sys_jobs ORDER BY id');
    const before = await jobs();
    expect(before).not.toEqual([]);
    for (const cases of [
      `${OPEN} wait 239 minutes; expect $T/Notes = ''; wait 1 minute; expect $T/Notes = 'r';`,
      `${OPEN} as 'ann'; wait 1 week; expect $T/Notes = 'rrr' and round(hoursBetween($Start, $T/NotedAt)) = 6;
       retrieve $Old from Desk.Ticket where [NotedAt < '[%BeginOfCurrentDay%]']; expect count($Old) = 1;`,
      `${users} ${OPEN} ${vote('A')} ${vote('B')} wait 2 days; expect $T/Notes = 'end';`,
      "wait 1 year; retrieve $Noted from Desk.Ticket where [Notes != '']; expect count($Noted) = 0;",
      `expect dateTimeToEpoch([%CurrentDateTime%]) < ${Date.now() + 3_600_000};`,
    ])
      expect(await run(cases), cases).toEqual({ passed: 1, failed: 0 });
    expect(await jobs()).toEqual(before);
    for (const [cases, message] of [
      ['wait 1.5 hours;', /whole number/],
      ['wait 4;', /hours/],
      ['wait for timer;', /4 hours/],
    ])
      expect((await run(cases)).failures[0].message).toMatch(message);
    await app.apply(`create test Desk.Reminds begin ${OPEN} wait 4 hours; expect $T/Notes = 'r'; end;`);
    expect(await app.call('run_tests', {})).toEqual({ passed: 1, failed: 0 });
  });
});
