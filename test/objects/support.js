import { onTestFinished } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/caller.ts';
import { callProgram, newObjectContext } from '../../src/microflows/interpreter.ts';
import { Programs } from '../../src/microflows/programs.ts';
import { associateAsCaller, createAsCaller, deleteAsCaller, setAsCaller } from '../../src/objects/as-caller.ts';
import { attachObjects } from '../../src/objects/graph/attach.ts';
import { detachObjects } from '../../src/objects/graph/detach.ts';
import { JsonWriter } from '../../src/objects/to-json.ts';
import { newApp } from '../actions/support.js';

export const KEY = 'the key of one session';

/** What a page would do with the objects of one request, by the names in the model. */
function operations(context) {
  const { domain } = context.space;
  const entity = (name) => domain.model.find('entity', `T.${name}`);
  return {
    context,
    entity,
    create: (name) => createAsCaller(context, entity(name)),
    load: async (name, id) => (await context.space.load(entity(name), [id]))[0],
    async set(object, values) {
      for (const [name, value] of Object.entries(values)) {
        const member = domain.member(object.entity, name);
        if (member.kind === 'attribute') await setAsCaller(context, object, member, value);
        else await associateAsCaller(context, object, { member, reversed: false }, [value ?? []].flat());
      }
      return object;
    },
    run: (name, ...args) => callProgram(context, Programs.of(domain).find('microflow', `T.${name}`), args),
    commit: (object) => context.lifecycle.commit([object], true),
    rollBack: (object) => context.lifecycle.rollBack([object]),
    delete: (object) => deleteAsCaller(context, [object]),
    show: (value) => new JsonWriter(context, context.rights).show(value, { kind: 'unknown' }),
  };
}

/** An application with two runtimes, which share nothing but the database and take the requests in turn. */
export async function newServers(engine, script, settings) {
  const app = await newApp(engine, script, settings);
  const runtimes = [await openRuntime(app.target, settings), await openRuntime(app.target, settings)];
  onTestFinished(() => Promise.all(runtimes.map((runtime) => runtime.close())));
  let requests = 0;
  /** Keeps objects from one request to the next. A request's work may change `roots`. */
  const newTab = (user, saved) => ({
    saved,
    async request(work = () => {}) {
      const runtime = runtimes[++requests % 2];
      const caller = typeof user === 'string' ? await runtime.impersonate(user) : (user ?? localOwner());
      const report = await runtime.run(caller, {}, async (run) => {
        const context = newObjectContext(run);
        const attached = this.saved ? await attachObjects(context, this.saved, KEY) : { roots: [], losses: [] };
        const roots = Object.fromEntries(attached.roots);
        const losses = attached.losses.map(({ reason, message }) => ({ reason, message }));
        const value = await work(roots, operations(context));
        return { value, losses, saved: await detachObjects(context, new Map(Object.entries(roots)), KEY) };
      });
      this.saved = report.value.saved;
      return {
        ...report.value,
        reasons: report.value.losses.map(({ reason }) => reason),
        messages: report.messages.items,
      };
    },
  });
  return { ...app, newTab, runtimes, change: (text) => app.workspace.apply(`mdl 1; ${text}`, { confirm: true }) };
}
