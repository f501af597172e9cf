import type { StepOf } from '../mdl/microflow/bound.js';
import { JsonWriter, objectsOf, whenLoaded } from '../objects/index.js';
import { noticeText } from '../run/index.js';
import type { CompiledStep } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import { compileText } from './step-arguments.js';

export function logStep(step: StepOf<'log'>): CompiledStep {
  const [node, message] = [compileText(step.node), compileText(step.message)];
  return async (call) => call.run.log({ level: step.level, node: await node(call), message: await message(call) });
}

export function messageStep(step: StepOf<'show-message'>): CompiledStep {
  const text = compileText(step.message);
  return async (call) =>
    call.run.messages.add({ type: step.type, text: noticeText(call.run.secrets.scrub(await text(call))) });
}

/** The message is the author's, and is shown as written. The object and field are named if the caller sees them. */
export function validationStep(step: StepOf<'validation'>): CompiledStep {
  const { member } = step;
  const [subject, text] = [compileExpression(step.object), compileText(step.message)];
  return async (call) => {
    const { rights } = call.context;
    const [object] = objectsOf(await call.value(subject));
    const about = await whenLoaded(() => {
      if (!object || !rights.sees(object)) return {};
      const isKnown = member && (rights.reads(object, member) || rights.writes(object, member));
      return {
        object: object.entity.name.text,
        ...(object.hasRow && { recordId: object.id }),
        ...(isKnown && { field: member.name }),
      };
    });
    call.run.validation.add({ ...about, message: noticeText(call.run.secrets.scrub(await text(call))) });
  };
}

/** There are no pages here. The caller learns what would have been opened, and with which objects. */
export function clientStep({ action, page, arguments: given }: StepOf<'client'>): CompiledStep {
  const inputs = given.map(({ name, value }) => ({ name, type: value.type, evaluate: compileExpression(value) }));
  return async (call) => {
    const { context, run } = call;
    const writer = new JsonWriter(context, context.rights);
    const params: [string, unknown][] = [];
    for (const { name, type, evaluate } of run.pages.isFull ? [] : inputs) {
      params.push([name, await writer.show(await call.value(evaluate), type)]);
    }
    run.pages.add({ activity: action, page, ...(params.length > 0 && { params: Object.fromEntries(params) }) });
  };
}
