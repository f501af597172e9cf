import { readFileSync } from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { runSql } from '../support/app.js';
import { TestTab } from '../support/tab.js';

export { nodesIn, TestTab, textOf } from '../support/tab.js';

export const BASE = 'https://app.test';

/** One workspace for a whole suite, served by two replicas in turn. `users` gives each user's roles. */
export function sharedApp(engine, script, users = {}, settings = {}) {
  const app = {};
  const [replicas, handlers, keys] = [[], [], {}];
  let turn = 0;
  beforeAll(async () => {
    app.target = await engine.newTarget();
    while (replicas.length < 2) replicas.push(await openWorkspace(app.target, settings));
    [app.workspace] = replicas;
    await app.workspace.apply(script);
    for (const [name, roles] of Object.entries(users)) await app.addUser(name, roles);
    for (const replica of replicas)
      handlers.push(await replica.createHandler({ web: true, publicUrl: BASE, worker: false }));
  });
  afterAll(() => Promise.all(replicas.map((replica) => replica.close())));
  return Object.assign(app, {
    async addUser(name, roles, scopes) {
      const user = await app.workspace.addUser(name, { roles });
      keys[name] = (await app.workspace.createKey(name, { scopes })).key;
      return user;
    },
    handle: (request, connection) => handlers[turn++ % 2](request, connection),
    async post(user, body, more) {
      const headers = { 'content-type': 'application/json', authorization: `Bearer ${keys[user]}`, ...more };
      const response = await app.handle(
        new Request(`${BASE}/api/v1/page`, { method: 'POST', headers, body: JSON.stringify(body) }),
      );
      return { status: response.status, json: await response.json() };
    },
    async upload(user, name, body) {
      const headers = { authorization: `Bearer ${keys[user]}` };
      const response = await app.handle(new Request(`${BASE}/files?name=${name}`, { method: 'POST', headers, body }));
      return { upload: (await response.json()).upload };
    },
    async download(user, url) {
      return (
        await app.handle(new Request(`${BASE}/${url}`, { headers: { authorization: `Bearer ${keys[user]}` } }))
      ).text();
    },
    open: (user, where) => new TestTab((body) => app.post(user, body)).event('open', where),
    create: async (objectName, data, as) =>
      (await app.workspace.call('create_record', { objectName, data }, { as })).record,
    get: (objectName, recordId) => app.workspace.call('get_record', { objectName, recordId }),
    update: (objectName, recordId, data) => app.workspace.call('update_record', { objectName, recordId, data }),
    find: async (objectName, where) => (await app.workspace.call('query_records', { objectName, where })).records,
    sql: (text) => runSql(app.target, text),
  });
}

export const SHOP = readFileSync(new URL('shop.mdl', import.meta.url), 'utf8');

/** The shop of `shop.mdl`, with two clerks and their boss. */
export function sharedShop(engine) {
  const app = sharedApp(engine, SHOP, { ann: ['Clerk'], bob: ['Clerk'], boss: ['Boss'] });
  let orders = 0;
  /** A new order, and a tab that shows it in a pop-up above the list of orders. */
  app.editing = async (data, user = 'ann') => {
    const { id, Title } = await app.create('Order', { Title: `Order ${++orders}`, ...data });
    const tab = await app.open(user, { url: 'p/orders' });
    await tab.event('filter', { key: tab.get('byTitle').key, value: Title, operator: 'equal' });
    await tab.event('click', { key: tab.get('orders').items[0].key });
    return { tab, id, title: Title, stored: () => app.get('Order', id) };
  };
  return app;
}

export const OFFICE = readFileSync(new URL('office.mdl', import.meta.url), 'utf8');

/** The application of `office.mdl`, with two sales people and their boss. */
export function sharedOffice(engine, settings) {
  const app = sharedApp(engine, OFFICE, { ann: ['Sales'], bob: ['Sales'], boss: ['Boss'] }, settings);
  /** A new order of Ann's, and a tab that shows its form. */
  app.editing = async (data = {}) => {
    const { id } = await app.create('Order', data, 'ann');
    return { id, tab: await app.open('ann', { url: `p/orders/${id}` }), stored: () => app.get('Order', id) };
  };
  return app;
}

/** The club of `club.mdl`, with a member. Only the other team's plan is a secret. */
export function sharedClub(engine) {
  const app = sharedApp(engine, readFileSync(new URL('club.mdl', import.meta.url), 'utf8'), { ann: ['Member'] });
  beforeAll(async () => {
    await app.create('Team', { Name: 'ours', Plan: 'Win' });
    app.hiddenTeam = await app.create('Team', { Name: 'theirs', Plan: 'classified', IsOpen: false });
  });
  /** A new card, and a tab that shows its form. */
  app.editing = async (data = {}, entity = 'Card') => {
    const { id } = await app.create(entity, data);
    return { id, tab: await app.open('ann', { url: `p/cards/${id}` }), stored: () => app.get(entity, id) };
  };
  return app;
}
