import { cached } from '../common/collections.js';
import { bindMicroflow } from '../mdl/microflow/bind.js';
import type { BoundMicroflow } from '../mdl/microflow/bound.js';
import type { AnyMicroflowDefinition } from '../mdl/microflow/tree.js';
import type { Domain } from '../mdl/model/domain.js';
import type { Element } from '../mdl/model/elements.js';
import type { Program, ProgramLookup } from './activation.js';
import { compileBlock } from './compile.js';

export const compileProgram = (flow: BoundMicroflow, appliesEntityAccess = false): Program => ({
  flow,
  appliesEntityAccess,
  body: compileBlock(flow.errors.length > 0 ? [] : flow.body),
});

/** The microflows of one version of the model, each compiled when it is first needed. */
export class Programs implements ProgramLookup {
  static readonly #byDomain = new WeakMap<Domain, Programs>();
  readonly #domain: Domain;
  readonly #compiled = new Map<AnyMicroflowDefinition, Program>();

  private constructor(domain: Domain) {
    this.#domain = domain;
  }

  static of(domain: Domain): Programs {
    const programs = Programs.#byDomain.get(domain) ?? new Programs(domain);
    Programs.#byDomain.set(domain, programs);
    return programs;
  }

  find(kind: AnyMicroflowDefinition['kind'], name: string): Program | undefined {
    const definition = this.#domain.model.find(kind, name);
    return definition && !definition.excluded ? this.get(definition) : undefined;
  }

  get(element: Element<AnyMicroflowDefinition['kind']>): Program {
    return cached(this.#compiled, element, () => {
      // Whether a called flow exists is found out when the call is reached.
      const flow = bindMicroflow(this.#domain, element, { flows: () => true });
      // A nanoflow runs with its user's rights.
      return { ...compileProgram(flow, element.applyEntityAccess || element.kind === 'nanoflow'), element };
    });
  }
}
