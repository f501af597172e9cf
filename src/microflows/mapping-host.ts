import { cannotRun } from '../core/index.js';
import type { MappingHost } from '../integration/index.js';
import { actionFailed, type ObjectContext } from '../objects/index.js';
import type { ProgramLookup } from './activation.js';
import { runProgram } from './activation.js';

export const mappingHost = (context: ObjectContext, programs: ProgramLookup, asCaller: boolean): MappingHost => ({
  context,
  asCaller,
  async callMicroflow(name, values) {
    const program = programs.find('microflow', name);
    if (!program) throw cannotRun(actionFailed(`The microflow ${name} is excluded.`));
    return (await runProgram(context, programs, program, values)).result;
  },
});
