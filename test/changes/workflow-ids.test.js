import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { proposeFiles } from '../../src/authoring/folder/from-files.ts';
import { toFiles } from '../../src/authoring/folder/to-files.ts';
import { localOwner } from '../../src/core/caller.ts';
import { newApp } from '../actions/support.js';
import { boundIn, SHOP_SCRIPT, workflow } from '../mdl/workflows.js';
import { sqlite } from '../support/engines.js';

test("a workflow's steps keep their ids through a revert, and the import of an edited folder", async () => {
  const app = await newApp(sqlite, SHOP_SCRIPT + workflow('wait for notification;'));
  const [runtime, owner] = [await openRuntime(app.target), localOwner()];
  onTestFinished(() => runtime.close());
  const ids = () => runtime.read(owner, ({ schema }) => boundIn(schema.domain.model).steps.map(({ id }) => id));
  const [wait] = await ids();
  await app.apply(workflow('call microflow S.Ship; wait for notification;'));
  const [ship] = await ids();
  expect([ship === wait, await ids()]).toEqual([false, [ship, wait]]);

  const { change } = await app.apply('alter workflow S.W drop activity Ship;');
  await app.apply('grant execute on workflow S.W to S.Approver;');
  await app.call('revert_change', { change });
  expect(await ids()).toEqual([ship, wait]);

  const files = new Map(
    await toFiles(runtime.parts, await runtime.read(owner, ({ schema }) => schema.documents.all())),
  );
  const path = 'mdl/S/workflow/W.mdl';
  files.set(path, files.get(path).replace('begin', 'begin call microflow S.Bill;'));
  await runtime.change(owner, {}, (session) => proposeFiles(runtime.parts, session, files));
  expect(await ids()).toEqual([expect.not.stringMatching(`^(${ship}|${wait})$`), ship, wait]);
});
