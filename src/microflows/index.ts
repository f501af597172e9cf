// The interpreter, its steps and its expressions.

export { toText } from './expressions/text.js';
export { fromStored, type MicroflowValue } from './expressions/values.js';
export { Interpreter } from './interpreter.js';
