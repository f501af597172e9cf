// Preloaded into a measured server, whose commits then skip the sync. The product itself has no such switch.
import Sqlite from 'better-sqlite3';

const { prepare } = Sqlite.prototype;
let isReplaced = false;

Sqlite.prototype.prepare = function (text) {
  if (text !== 'PRAGMA synchronous = FULL') return prepare.call(this, text);
  isReplaced = true;
  // The log is still synced at each checkpoint, without which a power cut could corrupt the file.
  return prepare.call(this, 'PRAGMA synchronous = NORMAL');
};

process.on('message', () => {
  if (!isReplaced) throw new Error('The server did not ask for synced commits, so there is nothing to compare.');
});
