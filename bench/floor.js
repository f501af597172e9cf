// The floor for a record call: the key's lookup, the row rule, the audit entry and the reply, written by hand for one
// table with the ideal index. It validates nothing, keeps amounts as floats, and does not sync before it answers.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import Sqlite from 'better-sqlite3';
import { makeOrders } from './orders.js';

const [file, ownKey, size] = process.argv.slice(2);
const hash = (key) => createHash('sha256').update(key).digest('hex');

function fill(db) {
  db.exec(`CREATE TABLE keys (hash TEXT PRIMARY KEY, user INTEGER);
    CREATE TABLE purchase (id INTEGER PRIMARY KEY, Name TEXT, Amount REAL, Status TEXT, PlacedOn TEXT, Note TEXT,
      customer INTEGER, owner INTEGER);
    CREATE INDEX ideal ON purchase (owner, Status, Amount);
    CREATE TABLE audit (id INTEGER PRIMARY KEY, at TEXT, user INTEGER, record INTEGER, image TEXT);
    CREATE INDEX by_record ON audit (record)`);
  db.prepare('INSERT INTO keys VALUES (?, 1)').run(hash(`Bearer ${ownKey}`));
  const add = db.prepare('INSERT INTO purchase (id, Name, Amount, Status, Note, owner) VALUES (?, ?, ?, ?, ?, ?)');
  for (const { id, Name, Amount, Status, Note, isOwn } of makeOrders(Number(size)))
    add.run(id, Name, Amount, Status, Note, isOwn ? 1 : 2);
}

const isNew = !existsSync(file);
const db = new Sqlite(file);
db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
if (isNew) db.transaction(fill)(db);

const who = db.prepare('SELECT user FROM keys WHERE hash = ?').pluck();
const get = db.prepare('SELECT * FROM purchase WHERE id = ? AND owner = ?');
const matching = 'FROM purchase WHERE owner = ? AND Status = ? AND Amount >= ?';
const page = db.prepare(`SELECT * ${matching} ORDER BY Amount DESC LIMIT 20`);
const count = db.prepare(`SELECT count(*) ${matching}`).pluck();
const insert = db.prepare(
  'INSERT INTO purchase (Name, Amount, Status, Note, owner) VALUES (?, ?, ?, ?, ?) RETURNING *',
);
const audit = db.prepare('INSERT INTO audit (at, user, record, image) VALUES (?, ?, ?, ?)');

const tools = {
  get_record: (user, { recordId }) => get.get(recordId, user),
  query_records: (user, { where: { Status, Amount } }) => ({
    records: page.all(user, Status, Amount.$gte),
    total: count.get(user, Status, Amount.$gte),
  }),
  create_record: db.transaction((user, { data }) => {
    const record = insert.get(data.Name, data.Amount, data.Status, data.Note, user);
    audit.run(new Date().toISOString(), user, record.id, JSON.stringify(data));
    return { id: record.id, record };
  }),
};

const server = createServer((request, response) => {
  let body = '';
  request.on('data', (chunk) => {
    body += chunk;
  });
  request.on('end', () => {
    const { id, params } = JSON.parse(body);
    const reply = tools[params.name](who.get(hash(request.headers.authorization)), params.arguments);
    const result = { content: [{ type: 'text', text: JSON.stringify(reply) }], structuredContent: reply };
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
});
// The benchmark leaves a server idle while it measures the others.
server.keepAliveTimeout = 0;
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}/` })));
