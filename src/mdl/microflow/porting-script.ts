import { moduleOfName, sameName } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import { bareName } from '../model/elements.js';
import type { StepOf, ValueType } from './bound.js';
import { lookUpType } from './context.js';
import { BOOLEAN, isNumeric, isOpen } from './types.js';

function printType(type: ValueType): string {
  if (type.kind === 'enumeration') return `Enumeration(${type.enumeration.name.text})`;
  return 'entity' in type ? `${type.kind === 'list' ? 'list of ' : ''}${type.entity.name.text}` : type.kind;
}

/**
 * Writes the script that puts a microflow in place of the action that a step of `caller` calls. It applies as it is.
 * Until someone writes its body, the microflow cannot run, since the action may check a token or send a payment. Only one
 * for the start-up does nothing instead, so that the application starts.
 */
export function portingScript(
  domain: Domain,
  step: Pick<StepOf<'call'>, 'callee' | 'name' | 'arguments' | 'result'>,
  caller: string,
  isForStartup: boolean,
): string | undefined {
  const { callee, name, result } = step;
  // No script can declare an action in System.
  if ((callee !== 'java action' && callee !== 'javascript action') || sameName(moduleOfName(name), 'System'))
    return undefined;
  const action = domain.model.find(callee, name);
  const parameters = step.arguments.flatMap(({ name: parameter, value }) => {
    const written = action?.parameters.find((one) => one.name.text === parameter)?.type;
    const type = [written && lookUpType(domain, written), value.type].find((one) => one && !isOpen(one));
    return { name: parameter, type: type && printType(type) };
  });
  const declared = action?.returns && lookUpType(domain, action.returns);
  const returns = declared && !isOpen(declared) ? declared : (declared ?? result) && BOOLEAN;
  const value = returns?.kind === 'Boolean' ? 'true' : returns && isNumeric(returns) ? '0' : 'empty';

  const kind = callee === 'java action' ? 'microflow' : 'nanoflow';
  const port = `${moduleOfName(caller)}.${bareName(name)}_Port`;
  const unwritten = isForStartup ? '' : `unsupported 'the body of ${port}, which is not written yet'; `;
  const own = parameters.flatMap(({ name, type }) => (type ? `$${name}: ${type}` : [])).join(', ');
  const all = parameters.map(({ name, type = 'entity <T>' }) => `${name}: ${type}`).join(', ');
  return [
    ...(domain.model.find('module', moduleOfName(name)) ? [] : [`create module ${moduleOfName(name)};`]),
    ...(action ? [] : [`create ${callee} ${name} (${all});`]),
    `create ${kind} ${port} (${own})${returns ? ` returns ${printType(returns)}` : ''} begin ${unwritten}${returns ? `return ${value}; ` : ''}end;`,
    `alter ${callee} ${name} run ${kind} ${port};`,
  ].join('\n');
}
