import type { StepOf } from '../mdl/microflow/bound.js';
import type { LiveObject } from '../objects/index.js';
import type { CompiledStep } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import { compileText } from './step-arguments.js';

export function emailStep(step: StepOf<'email'>): CompiledStep {
  const fields = (['from', 'to', 'cc', 'bcc', 'replyTo', 'subject', 'text', 'html'] as const).map(
    (field) => [field, compileText(step[field])] as const,
  );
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
