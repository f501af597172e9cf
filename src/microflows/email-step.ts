import type { BoundExpression, StepOf } from '../mdl/microflow/bound.js';
import type { LiveObject } from '../objects/index.js';
import type { Activation, CompiledStep } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import { fillTemplate, toText } from './expressions/text.js';
import { compileText } from './step-arguments.js';

/** Parameters stay text. Only `'{1}'` alone is HTML from elsewhere, which is how Studio Pro stores an expression. */
function compileHtml(html: BoundExpression | undefined): (call: Activation) => Promise<string> {
  if (html?.kind !== 'template' || (html.text.kind === 'literal' && html.text.value === '{1}'))
    return compileText(html);
  const template = compileText(html.text);
  const parameters = [...html.parameters].map(([number, value]) => [number, compileExpression(value)] as const);
  return async (call) => {
    const { escapeHtml } = await import('./built-in/html.js');
    const texts = new Map<number, string>();
    for (const [number, value] of parameters)
      texts.set(number, escapeHtml(toText(await call.value(value), call.calendar)));
    return fillTemplate(await template(call), texts);
  };
}

export function emailStep(step: StepOf<'email'>): CompiledStep {
  const plain = (['from', 'to', 'cc', 'bcc', 'replyTo', 'subject', 'text'] as const).map(
    (field) => [field, compileText(step[field])] as const,
  );
  const fields = [...plain, ['html', compileHtml(step.html)] as const];
  const headers = step.headers.map(({ name, value }) => [name, compileText(value)] as const);
  const files = step.attachment ? compileExpression(step.attachment) : () => null;
  return async (call) => {
    const evaluate = async (list: typeof headers): Promise<[string, string][]> => {
      const texts: [string, string][] = [];
      for (const [name, text] of list) texts.push([name, await text(call)]);
      return texts;
    };
    const { sendWithFiles } = await import('./built-in/messages.js');
    const mail = { ...Object.fromEntries(await evaluate(fields)), headers: await evaluate(headers) };
    await sendWithFiles(call, mail, [(await call.value(files)) ?? []].flat() as LiveObject[]);
  };
}
