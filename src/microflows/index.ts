// The interpreter, its steps and its expressions.

export { Activation, runProgram } from './activation.js';
export { partsOf } from './built-in/long-text.js';
export { cleanHtml } from './clean-html.js';
export { aggregate } from './expressions/aggregate.js';
export { compareValues } from './expressions/compare.js';
export { compileExpression } from './expressions/compile.js';
export { formatDate } from './expressions/date-format.js';
export { momentOf, readDateFields } from './expressions/date-parse.js';
export { type Field, isNumberField, readDatePattern } from './expressions/date-pattern.js';
export { dateSymbolsOf } from './expressions/date-symbols.js';
export { numberSymbolsOf } from './expressions/number-symbols.js';
export { toText } from './expressions/text.js';
export { callProgram, evaluateExpression, newObjectContext, runStatements } from './interpreter.js';
export { mappingHost } from './mapping-host.js';
export { changeMember } from './object-steps.js';
export { compileProgram, Programs } from './programs.js';
export { argumentValue, retrieveQuery } from './retrieve-query.js';
export { retrieveObjects } from './retrieve-step.js';
export { compareSortValues, sortByColumns, toSortValue } from './sort-list.js';
export { withoutLocation } from './step-report.js';
