import { groupBy } from '../../common/collections.js';
import { escapeXml } from '../../common/xml.js';
import type { TestResult } from './run-test.js';

const attributes = (values: Readonly<Record<string, string | number>>): string =>
  Object.entries(values)
    .map(([name, value]) => ` ${name}="${escapeXml(String(value), 'attribute')}"`)
    .join('');

const totals = (results: readonly TestResult[]): Record<string, number> => ({
  tests: results.length,
  failures: results.filter(({ status }) => status === 'failed').length,
  errors: results.filter(({ status }) => status === 'error').length,
  time: results.reduce((sum, { milliseconds }) => sum + milliseconds, 0) / 1000,
});

function testCase({ name, file = '', line, status, message = '', milliseconds }: TestResult): string {
  const head = `    <testcase${attributes({ name, classname: file, file, line, time: milliseconds / 1000 })}`;
  if (status === 'passed') return `${head}/>`;
  const tag = status === 'failed' ? 'failure' : 'error';
  return `${head}>\n      <${tag}${attributes({ message })}>${escapeXml(message, 'text')}</${tag}>\n    </testcase>`;
}

/** One suite for each file. */
export function junitReport(results: readonly TestResult[]): string {
  const suites = [...groupBy(results, ({ file = '' }) => file)].flatMap(([name, own]) => [
    `  <testsuite${attributes({ name, ...totals(own) })}>`,
    ...own.map(testCase),
    '  </testsuite>',
  ]);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes(totals(results))}>`,
    ...suites,
    '</testsuites>',
    '',
  ].join('\n');
}
