// `npm run bench [-- AREA…]`, or `npm run bench -- quick` for tuning the record tools. docs/performance.md gives the method.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const AREAS = [
  'records',
  'fairness',
  'sign-in',
  'memory',
  'files',
  'pages',
  'durability',
  'jobs',
  'kills',
  'record-layer',
  'audit',
  'load',
  'changes',
  'actions',
  'flow',
  'mendix',
  'genexus',
  'gnn',
];

const isQuick = process.argv[2] === 'quick';
const chosen = isQuick ? ['records'] : process.argv.slice(2);
const unknown = chosen.find((area) => !AREAS.includes(area));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from ${AREAS.join(', ')}.`);

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
for (const area of chosen.length > 0 ? chosen : AREAS) {
  console.log(`\n${area}`);
  // A process for each, so that none inherits another's heap or compiled code.
  const script = fileURLToPath(new URL(`${area}.js`, import.meta.url));
  execFileSync(process.execPath, isQuick ? [script, 'quick'] : [script], { stdio: 'inherit' });
}
