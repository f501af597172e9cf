import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Calendar } from '../../src/common/calendar.ts';
import { openWorkspace } from '../../src/index.ts';
import { domainOf } from '../../src/mdl/model/domain.ts';
import { bindSchedule } from '../../src/mdl/schedules/bind.ts';
import { nextTime } from '../../src/mdl/schedules/next-time.ts';
import { line, microflow, stored, writeProject } from '../mendix/project-file.js';
import { restore } from '../storage/support.js';
import { refusal } from '../support/app.js';
import { json, serveHttp } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { errorsOf, run } from '../support/mdl.js';

const event = (fields, name = 'Tick') =>
  `create or modify scheduled event S.${name} (Microflow: S.Work, ${fields}, Enabled: true);`;

describe('a scheduled event', () => {
  const { model: base } = run(
    'create microflow S.Work () begin end; create microflow S.Takes ($N: Integer) begin end;',
  );

  test.each([
    ['Repeat: Minutely, Multiplier: 20', '01-31T10:20 01-31T10:40 01-31T11:00'],
    ["Repeat: Hourly, MinuteOffset: 5, TimeZone: 'Asia/Kathmandu'", '01-31T10:20 01-31T11:20'],
    ['Repeat: Hourly, Multiplier: 8, MinuteOffset: 90', '01-31T17:30 02-01T01:30 02-01T09:30'],
    ['Repeat: Daily, HourOfDay: 10', '02-01T10:00 02-02T10:00'],
    ['Repeat: Daily, HourOfDay: 10, TimeZone: Server', '01-31T15:00 02-01T15:00'],
    ["Repeat: Daily, StartDateTime: '2030-03-01'", '03-01T00:00 03-02T00:00'],
    ["Repeat: weekly, Weekdays: 'Sunday, tuesday', MinuteOfHour: 7", '02-03T00:07 02-05T00:07 02-10T00:07'],
    ['Repeat: MonthlyByDate, DayOfMonth: 31', '02-28T00:00 03-31T00:00 04-30T00:00'],
    ['Repeat: MonthlyByDate, Multiplier: 3, MonthOffset: 2, DayOfMonth: 1', '03-01T00:00 06-01T00:00'],
    ['Repeat: MonthlyByWeekday, DaySelector: Last, Weekday: Friday', '02-22T00:00 03-29T00:00'],
    ['Repeat: MonthlyByWeekday, DaySelector: Second, Weekday: Thursday', '02-14T00:00 03-14T00:00'],
    ['Repeat: YearlyByDate, Month: 2, DayOfMonth: 29', '02-28T00:00 02-28T00:00 02-29T00:00'],
    ['Repeat: YearlyByWeekday, Month: 11, DaySelector: Fourth, Weekday: Thursday', '11-28T00:00 11-27T00:00'],
    [
      "Repeat: Hourly, TimeZone: 'Europe/Berlin', StartDateTime: '2030-10-27T01:30'",
      '10-27T00:00 10-27T01:00 10-27T02:00',
    ],
  ])('with %s is due at %s', (fields, times) => {
    const { model } = run(event(fields), base);
    const { timing } = bindSchedule(domainOf(model), model.find('scheduled event', 'S.Tick')).schedule;
    let time = new Date('2030-01-31T10:00Z');
    for (const expected of times.split(' ')) {
      time = nextTime(timing, Calendar.of({ timeZone: 'America/New_York' }), time);
      expect(time.toISOString().slice(5, 16)).toBe(expected);
    }
  });

  test.each([
    [event('Repeat: Fortnightly'), 'Repeat has no "Fortnightly". It takes Minutely, Hourly'],
    [event('Repeat: Dialy'), 'Did you mean Daily?'],
    [event('Repeat: Daily, HourOfDy: 2'), 'Did you mean HourOfDay?'],
    [event("Repeat: Daily, Weekdays: 'Monday'"), 'Repeat: Daily has no Weekdays.'],
    [event('Repeat: Daily, HourOfDay: 24'), 'from 0 to 23'],
    [event('Repeat: Minutely, Multiplier: 7'), 'must divide 60'],
    [event('Repeat: Weekly'), 'needs its Weekdays'],
    [event("Repeat: Daily, TimeZone: 'Europe/Berlim'"), 'Did you mean Europe/Berlin?'],
    [event('Repeat: Daily, TimeZone: Europe/Berlin'), 'needs quotes'],
    [event("Repeat: Daily, StartDateTime: '2030-02-30'"), 'that exists'],
    [event('Repeat: Daily').replace('Work', 'Wrok'), 'Did you mean S.Work?'],
    [event('Repeat: Daily').replace('Work', 'Takes'), 'has parameters'],
    [`${event('Repeat: Daily')} alter scheduled event S.Tick set Enabled = false;`, 'has no "alter"'],
  ])('is refused as %s', (script, message) => {
    expect(JSON.stringify(errorsOf(script, base))).toContain(JSON.stringify(message).slice(1, -1));
  });

  test('gets a warning only if it is not enabled', () => {
    expect(run(event('Repeat: Daily'), base).warnings).toEqual([]);
    expect(run(event('Repeat: Daily').replace(', Enabled: true', ''), base).warnings).toMatchObject([
      { message: expect.stringContaining('lacks Enabled: true') },
    ]);
  });
});

onEachEngine('schedules', (engine) => {
  let [one, other, during] = [];
  const work = (body = '') => `create or modify microflow S.Work () begin
    call java action S.During(); create S.Run (At = [%CurrentDateTime%]) commit; ${body} end;`;
  const setClock = (moment) => [one, other].map((replica) => replica.setClock(`${moment}Z`));
  const runAt = (moment) => {
    setClock(moment);
    return Promise.all([one.runJobs(), other.runJobs()]);
  };
  const records = async () =>
    (await one.call('query_records', { objectName: 'Run', orderBy: [{ field: 'At' }] })).records;
  const runs = async () => (await records()).map(({ At }) => At.slice(5, 16));
  const status = async () => (await one.call('list_schedules')).schedules[0];
  const nextDue = async () => (await status()).nextDue?.slice(5, 16);
  const control = (action, options) => one.call('control_schedule', { name: 'S.Tick', action }, options);
  let year = 2030;
  const at = (time) => `${year}-${time}`;

  beforeAll(async () => {
    const [target, settings] = [await engine.newTarget(), { javaActions: { 'S.During': () => during?.() } }];
    [one, other] = [await openWorkspace(target, settings), await openWorkspace(target, settings)];
    await one.apply('create entity S.Run (At: DateTime); create user role Boss;');
  });
  beforeEach(async () => {
    for (const { id } of await records()) await one.call('delete_record', { objectName: 'Run', recordId: id });
    await one.apply(`drop scheduled event if exists S.Tick; ${work()}`);
    during = undefined;
    setClock(`${++year}-01-01T00:00`);
    const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    return () => quiet.mockRestore();
  });
  afterAll(() => Promise.all([one.close(), other.close()]));

  test.each([
    ['2030-03-30', ['03-30T01:30', '03-31T01:30', '04-01T00:30']],
    ['2030-10-26', ['10-26T00:30', '10-27T00:30', '10-28T01:30']],
  ])('daily at 02:30 in Berlin runs once a day on two replicas when the clocks change after %s', async (day, times) => {
    setClock(`${day}T00:00`);
    await one.apply(event("Repeat: Daily, HourOfDay: 2, MinuteOfHour: 30, TimeZone: 'Europe/Berlin'"));
    for (const time of times) for (const hour of ['00', '01', '02']) await runAt(`2030-${time.slice(0, 6)}${hour}:30`);
    expect(await runs()).toEqual(times);
  });

  test('makes one run of the times that were missed, and none twice after the clock is set back', async () => {
    await one.apply(event('Repeat: Hourly'));
    await runAt(at('01-05T09:10'));
    expect([await runs(), await nextDue()]).toEqual([['01-05T09:10'], '01-05T10:00']);
    await runAt(at('01-05T10:00'));
    setClock(at('01-05T09:59'));
    await control('pause');
    await control('resume');
    expect(await nextDue()).toBe('01-05T11:00');
  });

  test.each([
    ['SkipNext', 1],
    ['DelayNext', 2],
  ])('with %s, a run that outlasts two times is followed by the right ones', async (rule, count) => {
    await one.apply(event(`Repeat: Hourly, OnOverlap: ${rule}`));
    during = () => void setClock(at('01-01T03:30'));
    await runAt(at('01-01T01:00'));
    expect([(await runs()).length, await nextDue()]).toEqual([count, '01-01T04:00']);
  });

  test('goes on after a run that fails, which leaves nothing', async () => {
    await one.apply(`${work("throw 'Not today';")} ${event('Repeat: Daily')}`);
    await runAt(at('01-09T00:00'));
    expect(await status()).toMatchObject({ state: 'on', lastRun: { state: 'failed' } });
    expect([await runs(), await nextDue()]).toEqual([[], '01-10T00:00']);
  });

  test('follows a change, a rename, a revert and a drop', async () => {
    await one.apply(event('Repeat: Daily, HourOfDay: 5'));
    await one.apply(event('Repeat: Daily, HourOfDay: 1'), { dryRun: true });
    expect(await nextDue()).toBe('01-01T05:00');
    const { change } = await one.apply(event('Repeat: Daily, HourOfDay: 9, TimeZone: Server'));
    await one.apply("alter settings runtime (DefaultTimeZoneCode: 'Europe/Berlin');");
    expect(await nextDue()).toBe('01-01T08:00');
    await one.call('revert_change', { change });
    expect((await refusal(one.apply('drop microflow S.Work;'))).diagnostics[0].message).toContain('S.Tick');
    const withParameter = one.apply(work().replace('()', '($N: Integer)'));
    expect((await refusal(withParameter)).diagnostics[0].message).toContain('would break the scheduled event');
    setClock(at('01-01T06:00'));
    await one.apply('rename microflow S.Work to Toil; rename scheduled event S.Tick to Tock;');
    await runAt(at('01-01T06:00'));
    expect(await status()).toMatchObject({ name: 'S.Tock', lastRun: { state: 'done' } });
    const dropped = await one.apply('drop scheduled event S.Tock;');
    await runAt(at('01-03T06:00'));
    expect(await runs()).toEqual(['01-01T06:00']);
    await one.call('revert_change', { change: dropped.change });
    expect(await nextDue()).toBe('01-04T05:00');
    await one.apply('drop scheduled event S.Tock;');
  });

  test('is paused, resumed and run by the owner alone', async () => {
    await one.apply(event('Repeat: Daily'));
    expect(await control('pause')).toMatchObject({ state: 'paused' });
    await runAt(at('01-03T12:00'));
    await control('run');
    await control('run');
    await runAt(at('01-03T12:01'));
    expect([await runs(), await nextDue()]).toEqual([['01-03T12:01'], undefined]);
    await control('resume');
    expect(await nextDue()).toBe('01-04T00:00');
    await one.addUser('bea', { roles: ['Boss'] });
    await refusal(control('pause', { as: 'bea' }));
    expect(await status()).toMatchObject({ state: 'on' });
  });

  test('that an earlier format stored are paused, or say why they cannot run, and block no change', async () => {
    const documents = [
      ['microflow', 'Work', 'create or modify microflow S.Work ()\nbegin\nend;'],
      [
        'microflow',
        'Mail',
        'create or modify microflow S.Mail ()\nbegin\n  call microflow S.Work();\n  send email (emailMessage: 1);\nend;',
      ],
      ['scheduled event', 'Odd', event('Repeat: Fortnightly', 'Odd')],
      ['scheduled event', 'Tick', event('Repeat: Daily')],
    ];
    const rows = documents.map(([kind, name, text]) => `'old${name}', 'mdl', '${kind}', 'S.${name}', '${text}', '{}'`);
    const inserts = rows.map(
      (row) => `INSERT INTO sys_documents (id, language, kind, name, text, member_ids, change_id) VALUES (${row}, 1);
        INSERT INTO sys_revisions (document_id, language, kind, name, text, member_ids, change_id)
        VALUES (${row}, 1);`,
    );
    const target = await restore(engine, 6, inserts.join('\n'));
    const old = await openWorkspace(target);
    onTestFinished(() => old.close());
    await old.apply("create or modify microflow S.Work () begin log 'Hello'; end;");
    expect((await old.call('list_schedules')).schedules).toMatchObject([
      { state: 'broken', reason: expect.stringContaining('Fortnightly') },
      { state: 'paused' },
    ]);
    expect((await refusal(old.call('run_action', { actionName: 'S.Mail' }))).message).toMatch(/send email.*line 5/);
    if (engine !== sqlite) return;
    expect((await serveHttp(target)).output()).toMatch(/Paused: S.Tick.*schedules resume/);
    const folder = join(scratchFolder(), 'model');
    await json(target, 'export', folder);
    expect(await json(target, 'import', folder)).toMatchObject({ plan: [] });
    expect(await json(target, 'schedules', 'resume', 'S.Tick')).toMatchObject([{ nextDue: expect.any(String) }]);
  });
});

test('the scheduled events of an .mpr are imported, paused', async () => {
  const saved = (Name, fields) =>
    stored('ScheduledEvents$ScheduledEvent', {
      Name,
      Microflow: 'Shop.Work',
      Enabled: true,
      TimeZone: 'UTC',
      ...fields,
    });
  const Schedule = stored('ScheduledEvents$WeekSchedule', {
    Friday: true,
    Monday: false,
    HourOfDay: 6,
    MinuteOfHour: 5,
  });
  const documents = [
    microflow('Work', line([])),
    saved('New', { Schedule, OnOverlap: 'DelayNext' }),
    saved('Old', { Interval: 1, IntervalType: 'Day', StartDateTime: new Date('2019-05-01T22:15Z') }),
  ];
  const target = await sqlite.newTarget();
  const report = await json(target, 'import', writeProject({ modules: { Shop: { documents } } }));
  expect(JSON.stringify(report.warnings)).toContain('Paused: Shop.New (it was imported)');
  const workspace = await openWorkspace(target, { clock: '2030-01-01T00:00Z' });
  onTestFinished(() => workspace.close());
  const resume = async (name) => (await workspace.call('control_schedule', { name, action: 'resume' })).nextDue;
  expect([await resume('Shop.New'), await resume('Shop.Old')]).toEqual([
    '2030-01-04T06:05:00.000Z',
    '2030-01-01T22:15:00.000Z',
  ]);
});
