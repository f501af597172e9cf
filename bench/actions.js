// How the cost of microflows grows with their work, on SQLite.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { openWorkspace } from '../dist/index.js';

const REPEATS = 3;
const MODEL = `mdl 1;
create entity Bench.Item (Name: String(50) not null, Amount: Decimal, Rank: Integer, Due: DateTime);

/** Each turn is four activities, and the loop's own test. */
create microflow Bench.Count ($Size: Integer) returns Integer begin
  declare $Done Integer = 0;
  declare $Sum Integer = 0;
  while $Done < $Size begin
    set $Done = $Done + 4;
    if $Done mod 8 = 0 then set $Sum = $Sum + 2; else set $Sum = $Sum - 1; end if;
    declare $Label String = 'turn ' + toString($Done);
  end while;
  return $Done;
end;

create microflow Bench.Make ($Size: Integer, $OneByOne: Boolean) returns Integer begin
  $Items = create list of Bench.Item;
  declare $Done Integer = 0;
  while $Done < $Size begin
    set $Done = $Done + 1;
    $Item = create Bench.Item (Name = 'Item ' + toString($Done), Amount = $Done * 0.25, Rank = $Done, Due = [%CurrentDateTime%]);
    if $OneByOne then commit $Item; else add $Item to $Items; end if;
  end while;
  commit $Items;
  return $Done;
end;

create microflow Bench.Rank ($Item: Bench.Item, $Rank: Integer) begin
  change $Item (Rank = $Rank) commit;
end;`;

const JOBS = [
  ['Simple activities', 'Count', {}, [100_000, 1_000_000]],
  ['Objects created, committed as a list', 'Make', { OneByOne: false }, [1000, 10_000, 100_000]],
  ['Objects created, committed one by one', 'Make', { OneByOne: true }, [1000, 10_000]],
];

async function timed(workspace, actionName, params) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const [cpu, started] = [process.cpuUsage(), performance.now()];
  const { result } = await workspace.call('run_action', { actionName, params });
  const [{ user, system }, wallMs] = [process.cpuUsage(cpu), performance.now() - started];
  delay.disable();
  assert.equal(result, params.Size);
  return { cpuMs: (user + system) / 1000, wallMs, blockedMs: delay.max / 1e6 };
}

/** The CPU time of a change of one field through an action, against that of `update_record`. */
async function compareChanges(workspace) {
  const [rounds, calls] = [6, 300];
  const { record } = await workspace.call('create_record', { objectName: 'Item', data: { Name: 'One' } });
  const ways = [
    (Rank) => workspace.call('run_action', { actionName: 'Rank', params: { Item: record.id, Rank } }),
    (Rank) => workspace.call('update_record', { objectName: 'Item', recordId: record.id, data: { Rank } }),
  ];
  const spent = [0, 0];
  // The first round warms up.
  for (let round = 0; round <= rounds; round++) {
    for (const [index, change] of ways.entries()) {
      const cpu = process.cpuUsage();
      for (let rank = 0; rank < calls; rank++) await change(rank);
      const { user, system } = process.cpuUsage(cpu);
      if (round > 0) spent[index] += user + system;
    }
  }
  const [action, update] = spent.map((microseconds) => microseconds / rounds / calls);
  console.log(
    `\nAn action that changes one field: ${action.toFixed(0)} µs of CPU, ${(action / update).toFixed(2)}× update_record.`,
  );
}

const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));
try {
  console.log('| Work | Size | Wall ms | CPU ms | CPU against a tenth | Longest turn, ms |\n|---|--:|--:|--:|--:|--:|');
  for (const [index, [title, action, params, sizes]] of JOBS.entries()) {
    const workspace = await openWorkspace(join(folder, `${index}.db`));
    await workspace.apply(MODEL);
    await timed(workspace, action, { ...params, Size: sizes[1] });
    let smaller;
    for (const Size of sizes) {
      const runs = [];
      for (let n = 0; n < REPEATS; n++) runs.push(await timed(workspace, action, { ...params, Size }));
      const { cpuMs, wallMs, blockedMs } = runs.sort((a, b) => a.cpuMs - b.cpuMs)[REPEATS >> 1];
      const growth = smaller ? `${(cpuMs / smaller).toFixed(1)}×` : '';
      const cells = [
        title,
        Size.toLocaleString('en-US'),
        wallMs.toFixed(0),
        cpuMs.toFixed(0),
        growth,
        blockedMs.toFixed(0),
      ];
      console.log(`| ${cells.join(' | ')} |`);
      smaller = cpuMs;
    }
    await workspace.close();
  }
  const workspace = await openWorkspace(join(folder, 'changes.db'));
  await workspace.apply(MODEL);
  await compareChanges(workspace);
  await workspace.close();
} finally {
  rmSync(folder, { recursive: true });
}
