// The interpreter, its steps and its expressions.

export { toText } from './expressions/text.js';
export { evaluateExpression, newObjectContext, runStatements } from './interpreter.js';
