import { LIMITS } from '../../common/limits.js';
import { didYouMean, nearName } from '../../common/near-name.js';
import { quote } from '../../common/text.js';
import { DECIMAL_COMMA } from '../../common/typing-mistakes.js';
import { TYPE_BYTES } from '../syntax/declaration.js';
import { STANDARD_SECTIONS } from '../syntax/sections.js';
import { edgesOf, type GnnModel } from '../syntax/tree.js';
import { sameShape, shapeText, withoutOnes } from '../tensor.js';
import type { GnnFindings } from './findings.js';
import { hasGaussianPart } from './roles.js';
import { FILLINGS, type GnnScope, isTransitionName } from './scope.js';

const NEEDED_SECTIONS = ['ModelName', 'StateSpaceBlock', 'Connections'];
/** The notation requires these sections too, but they only label the file, and real models often omit them. */
const LABEL_SECTIONS = ['GNNSection', 'GNNVersionAndFlags'];
/** Suggestions are limited, because each one searches all the names. */
const SUGGESTIONS = 5;
const GAUSSIAN_NAMES = ['F', 'H', 'Q', 'R', 'G', 'prior_mean', 'prior_cov', 'goal_mean', 'control_gain'];

function checkSections({ sections, unreadable }: GnnModel, findings: GnnFindings): void {
  const absent = STANDARD_SECTIONS.filter((name) => !sections.some((section) => section.name === name));
  for (const name of absent) {
    const message = `The required section "## ${name}" is missing.`;
    if (NEEDED_SECTIONS.includes(name)) findings.error('missingSection', undefined, message);
    if (LABEL_SECTIONS.includes(name)) findings.warn('missingSection', undefined, message);
  }
  for (const { name, line } of sections.filter(({ isStandard }) => !isStandard).slice(0, LIMITS.diagnostics)) {
    const near = nearName(name, absent);
    if (near && Math.abs(near.length - name.length) <= 2)
      findings.warn('unknownWord', line, `The section ${quote(name)} is kept but not read. Did you mean ${near}?`);
  }
  for (const { section, text, line } of unreadable) {
    if (section !== 'Connections')
      findings.warn('unreadableLine', line, `${quote(text)} cannot be read in ${section}.`);
    else if (/^[^\s=]+\s*=\s*\w+$/.test(text))
      findings.warn('unreadableConnection', line, `${quote(text)} is not a connection, and is passed over.`);
    else findings.error('unreadableConnection', line, `${quote(text)} is not a connection such as a>b or (a, b)-c.`);
  }
}

function checkDeclarations(scope: GnnScope, findings: GnnFindings): void {
  for (const variable of scope.model.variables) {
    const { name, type, line, default: filling } = variable;
    const first = scope.variables.get(name);
    if (first !== variable)
      findings.error('declaredTwice', line, `${name} is already declared on line ${first?.line}.`);
    if (type !== null && !TYPE_BYTES.has(type))
      findings.warn('unknownWord', line, `${name} has the unknown type ${type}.${didYouMean(type, TYPE_BYTES.keys())}`);
    if (filling !== undefined && !FILLINGS.includes(filling))
      findings.warn('unknownWord', line, `The default of ${name} is not one of ${FILLINGS.join(', ')}.`);
  }
}

/** Returns the names that connections use but nothing declares, each with its first line. */
export function undeclaredEnds(model: GnnModel): Map<string, number> {
  const declared = new Set(model.variables.map(({ name }) => name));
  const ends = new Map<string, number>();
  for (const { source, target, line } of edgesOf(model)) {
    for (const end of [source, target]) if (!declared.has(end) && !ends.has(end)) ends.set(end, line);
  }
  return ends;
}

function checkConnections(scope: GnnScope, findings: GnnFindings): void {
  const { model } = scope;
  for (const [index, [name, line]] of [...undeclaredEnds(model)].entries()) {
    const advice = name.length > 3 && index < SUGGESTIONS ? didYouMean(name, scope.variables.keys()) : '';
    findings.warn('undeclaredEnd', line, `${name} is connected but not declared.${advice}`);
  }
  // The clock indexes the other variables, and needs no connection.
  const clocks = ['t', model.time.Time, model.time.DiscreteTime];
  const connected = new Set([...clocks, ...edgesOf(model).flatMap(({ source, target }) => [source, target])]);
  for (const { name, line } of scope.variables.values()) {
    if (!connected.has(name)) findings.warn('unconnected', line, `${name} is declared but is in no connection.`);
  }
}

export function fitsDeclaration(name: string, written: readonly number[], declared: readonly number[]): boolean {
  const [have, want] = [withoutOnes(written), withoutOnes(declared)];
  // Transitions are written in several axis orders.
  const isTransition = isTransitionName(name) && want.length === 3;
  return isTransition ? sameShape(have.toSorted(), want.toSorted()) : sameShape(have, want);
}

function checkValues(scope: GnnScope, findings: GnnFindings): void {
  const isGaussian = hasGaussianPart(scope);
  for (const value of scope.model.parameters) {
    const { name, tensor, fault, line } = value;
    const variable = scope.variables.get(name);
    const last = scope.values.get(name);
    if (last !== value)
      findings.warn('givenTwice', line, `The value of ${name} on line ${last?.line} replaces this one.`);
    if (fault) findings.error('misfitLiteral', line, `The value of ${name} ${fault}.`);
    // F and G are both matrices of a linear-Gaussian model and, as declared, the free energies.
    if (isGaussian && GAUSSIAN_NAMES.includes(name) && (!variable || name === 'F' || name === 'G')) continue;
    if (!variable) findings.warn('undeclaredValue', line, `${name} has a value but is not declared.`);
    const declared = scope.declaredShape(name);
    if (!variable || !tensor || !declared?.length || fitsDeclaration(name, tensor.shape, declared)) continue;
    const [have, want] = [tensor.shape, declared].map((shape) => shapeText(withoutOnes(shape)));
    // Guess at decimal commas if some commas have a space after them, some do not, and there is no point.
    const hasDecimalCommas = /\d,\d/.test(value.text) && /,\s/.test(value.text) && !value.text.includes('.');
    const advice = hasDecimalCommas ? ` ${DECIMAL_COMMA}` : '';
    const message = `The value of ${name} has the shape ${have}, but line ${variable.line} declares ${want}.${advice}`;
    const isCertain = variable.dimensions.every((size) => typeof size === 'number');
    findings[isCertain ? 'error' : 'warn']('misfitLiteral', line, message);
  }
}

/** The checks that hold for any model, whatever its variables mean. */
export function checkStructure(scope: GnnScope, findings: GnnFindings): void {
  checkSections(scope.model, findings);
  checkDeclarations(scope, findings);
  checkConnections(scope, findings);
  checkValues(scope, findings);
}
