import { listSome } from '../../common/text.js';
import type { DiscreteModel, Factor, Modality } from '../generative.js';
import { GNN_LIMITS } from '../limits.js';
import { edgesOf } from '../syntax/tree.js';
import { product, sum, type Tensor, unravel, withoutOnes } from '../tensor.js';
import type { Coupling } from './coupling.js';
import { labelsOf } from './labels.js';
import { inNumberOrder } from './roles.js';
import type { GnnScope } from './scope.js';

const AGENT = /[Aa]gent_?(\d+|[A-Z]|(?<=_)[a-z])(?![A-Za-z])/;
const ACTION = /^(?:u|π|pi)(?:$|[_\d])/;

/** The action variables that lead into a transition or its state, by their numbers or else as they are declared. */
export function actionsInto(scope: GnnScope, ...targets: string[]): string[] {
  const names = scope.names.filter(
    (name) => /^u(?:$|[_\d])/.test(name) && targets.some((target) => scope.leadsTo(name, target)),
  );
  return inNumberOrder(names.map((suffix) => ({ suffix }))).map(({ suffix }) => suffix);
}

/** An agent that chooses one part of a factor's action. */
interface Controller {
  readonly agent: string;
  readonly actions: readonly string[];
}

/** The transitions as one controller sees them: the choices of the others are taken to be equally likely. */
function averaged({ shape, data }: Tensor, counts: readonly number[], own: number): Tensor {
  const [joint, kept] = [product(counts), counts[own] ?? 1];
  const choices = Array.from({ length: joint }, (_, action) => unravel(action, counts)[own] ?? 0);
  const result = new Float64Array((data.length / joint) * kept);
  for (let at = 0; at < data.length; at++) {
    const to = Math.floor(at / joint) * kept + (choices[at % joint] as number);
    result[to] = (result[to] as number) + ((data[at] as number) * kept) / joint;
  }
  return { shape: shape.with(2, kept), data: result };
}

/** Finds what belongs to each agent, by the suffixes of the names. */
class AgentReader {
  readonly agents: readonly string[];

  constructor(
    readonly scope: GnnScope,
    readonly model: DiscreteModel,
  ) {
    const names = [...model.modalities, ...model.factors].map(({ tensorName }) => tensorName);
    const named = names.flatMap((name) => AGENT.exec(name)?.[1] ?? []);
    const numbered = names.flatMap((name) => /^A_?a?(\d+)$/.exec(name)?.[1] ?? []);
    this.agents = [...new Set(named.length > 0 ? named : numbered)];
  }

  /** `s_agent1`, `u1` and `G_1` are all of agent 1. Factors and modalities such as `s_f1` have numbers of their own. */
  ownerOf(name: string): string | undefined {
    const id = AGENT.exec(name)?.[1] ?? /(?<!_[fm]|\d)(\d+)$/.exec(name)?.[1];
    return this.agents.find((agent) => agent === id);
  }

  /** A modality without an owner is seen by the agents that it is connected to, or else by all. */
  observersOf({ name, tensorName }: Modality): readonly string[] {
    const owner = this.ownerOf(tensorName);
    const connected = this.scope.neighboursOf(name).map((neighbour) => this.ownerOf(neighbour));
    const observers = this.agents.filter((agent) => (owner ? agent === owner : connected.includes(agent)));
    return observers.length > 0 ? observers : this.agents;
  }

  #actionCount(agent: string, variable: string): number {
    const { scope, model } = this;
    const own = [variable, ...scope.names.filter((name) => ACTION.test(name) && this.ownerOf(name) === agent)];
    const declared = own.flatMap((name) => withoutOnes(scope.declaredShape(name) ?? []));
    return declared[0] ?? model.factors.find((one) => this.ownerOf(one.tensorName) === agent)?.actions.length ?? 1;
  }

  /** Returns undefined if the file does not say who chooses the factor's action. */
  controllersOf({ name, tensorName, actions }: Factor): Controller[] | undefined {
    if (actions.length === 1) return [];
    const movers = actionsInto(this.scope, name, tensorName).flatMap((variable) => {
      const agent = this.ownerOf(variable);
      return agent ? [{ agent, variable, count: this.#actionCount(agent, variable) }] : [];
    });
    const isJoint =
      movers.length > 1 &&
      new Set(movers.map(({ agent }) => agent)).size === movers.length &&
      product(movers.map(({ count }) => count)) === actions.length;
    if (isJoint)
      return movers.map(({ agent, variable, count }) => ({
        agent,
        actions: labelsOf(this.scope, count, 'action_labels', [variable]),
      }));
    const agent = this.ownerOf(tensorName) ?? (movers.length === 1 ? movers[0]?.agent : undefined);
    return agent ? [{ agent, actions }] : undefined;
  }

  /** Says what is missing from connections that join agents without any tensor. */
  looseConnections(): string[] {
    const { scope, model } = this;
    const realised = [
      ...model.modalities.map((one) => [one.name, one.tensorName, ...one.factors.map((at) => model.factors[at]?.name)]),
      ...model.factors
        .filter((factor) => (this.controllersOf(factor)?.length ?? 0) > 1)
        .map(({ name, tensorName }) => [name, tensorName, ...actionsInto(scope, name, tensorName)]),
    ];
    const direct = edgesOf(scope.model).flatMap(({ source, target }) => {
      const [from, to] = [this.ownerOf(source), this.ownerOf(target)];
      const isRun = realised.some((names) => names.includes(source) && names.includes(target));
      return from && to && from !== to && !isRun ? `${source} to ${target}` : [];
    });
    const known = new Set(
      [...model.factors, ...model.modalities].flatMap(({ name, tensorName }) => [name, tensorName]),
    );
    const shared = scope.names.filter((name) => {
      if (known.has(name) || this.ownerOf(name) || !/^[sox](?:$|_)/.test(name)) return false;
      const neighbours = scope.neighboursOf(name);
      if (model.modalities.some(({ tensorName }) => neighbours.includes(tensorName) && !this.ownerOf(tensorName)))
        return false;
      return new Set(neighbours.flatMap((neighbour) => this.ownerOf(neighbour) ?? [])).size > 1;
    });
    const missing = (name: string): string =>
      name.startsWith('o')
        ? `A${name.slice(1)}, to say what it shows`
        : `B${name.slice(1)}, to say how it changes, or an A with an axis for it, to say how it is seen`;
    return [
      ...shared
        .slice(0, 5)
        .map((name) => `${name} is shared by the agents, but is not run. It needs ${missing(name)}.`),
      ...(direct.length > 0
        ? [`These connections between agents are not run, since no tensor gives their numbers: ${listSome(direct)}.`]
        : []),
    ];
  }
}

/** One agent's copy of a factor or a modality. */
interface Copy {
  readonly agent: string;
  readonly source: number;
}

/** Each first copy keeps its place in the file's order, and the further ones follow. */
function copiesOf(holders: readonly (readonly string[])[]): Copy[] {
  const copies = holders.map((agents, source) => agents.map((agent) => ({ agent, source })));
  return [...copies.flatMap((own) => own.slice(0, 1)), ...copies.flatMap((own) => own.slice(1))];
}

/** Gives each agent its own copy of what it shares, so that it believes only what it has seen itself. */
function withCopies(
  world: DiscreteModel,
  holders: readonly (readonly string[])[],
  observers: readonly (readonly string[])[],
  controllers: readonly (readonly Controller[])[],
): DiscreteModel {
  const [factorCopies, modalityCopies] = [copiesOf(holders), copiesOf(observers)];
  const placeOf = (agent: string, source: number): number =>
    factorCopies.findIndex((copy) => copy.agent === agent && copy.source === source);
  const renamed = <T extends Factor | Modality>(part: T, agent: string, sharers: readonly string[] = []): T =>
    sharers.length > 1
      ? { ...part, name: `${part.name} (agent ${agent})`, countsName: `${part.tensorName} (agent ${agent})` }
      : part;
  const factors = factorCopies.map(({ agent, source }) => {
    const [factor, movers = []] = [world.factors[source] as Factor, controllers[source]];
    const own = movers.findIndex((mover) => mover.agent === agent);
    const counts = movers.map(({ actions }) => actions.length);
    return {
      ...renamed(factor, agent, holders[source]),
      actions: movers[own]?.actions ?? ['0'],
      transition: averaged(factor.transition, counts, own),
      counts: factor.counts && averaged(factor.counts, counts, own),
    };
  });
  const modalities = modalityCopies.map(({ agent, source }) => {
    const modality = world.modalities[source] as Modality;
    return {
      ...renamed(modality, agent, observers[source]),
      factors: modality.factors.map((at) => placeOf(agent, at)),
    };
  });
  const shared = {
    world,
    factors: factorCopies.map(({ source }) => source),
    modalities: modalityCopies.map(({ source }) => source),
    controls: controllers.map((movers, source) => movers.map(({ agent }) => placeOf(agent, source))),
  };
  return { factors, modalities, habit: world.habit, shared };
}

/** Couples agents through the factors that they share, or says what the file lacks for that. */
export function coupleAgents(scope: GnnScope, model: DiscreteModel): Coupling {
  const reader = new AgentReader(scope, model);
  if (reader.agents.length < 2)
    return { notes: ['Only one agent is run: each needs tensors of its own, such as A_agent1 and A_agent2.'] };
  const loose = reader.looseConnections();
  const pooled = (reason: string): Coupling => ({
    notes: [`The agents run as one, who sees and chooses everything. ${reason}.`, ...loose],
  });
  const controllers: Controller[][] = [];
  for (const factor of model.factors) {
    const { name, tensorName, actions } = factor;
    const movers = reader.controllersOf(factor);
    if (!movers)
      return pooled(
        `The file does not say who chooses among the ${actions.length} actions of ${tensorName}: connect one agent's action to ${name}, or several whose sizes multiply to that`,
      );
    if (movers.length > 1 && model.habit) return pooled(`E cannot be divided among the agents that move ${name}`);
    controllers.push(movers);
  }
  const observers = model.modalities.map((modality) => reader.observersOf(modality));
  const holders = model.factors.map(({ tensorName }, factor) => {
    const seeing = model.modalities.flatMap(({ factors }, at) =>
      factors.includes(factor) ? (observers[at] ?? []) : [],
    );
    const all = [
      (controllers[factor] ?? []).map(({ agent }) => agent),
      reader.ownerOf(tensorName) ?? [],
      seeing,
    ].flat();
    return all.length > 0 ? [...new Set(all)] : reader.agents.slice(0, 1);
  });
  const shared = model.factors.filter((_, at) => (holders[at]?.length ?? 0) > 1).map(({ name }) => name);
  if (shared.length === 0)
    return { notes: ['The agents run side by side: no tensor of one has an axis for a state of another.', ...loose] };
  const sizes = [
    ...model.factors.flatMap(({ transition }, at) => (holders[at] ?? []).map(() => transition.data.length)),
    ...model.modalities.flatMap(({ likelihood }, at) => (observers[at] ?? []).map(() => likelihood.data.length)),
  ];
  if (sizes.length > 2 * GNN_LIMITS.factors || sum(sizes) > GNN_LIMITS.filledElements)
    return pooled('A copy for each agent of what they share would be over the limits');
  const notes = [`The agents share ${listSome(shared)}. Each has its own belief, from its own observations.`];
  if (controllers.some((movers, at) => movers.length > 0 && (holders[at]?.length ?? 0) > 1))
    notes.push("The file gives no agent a model of another's choices, so each takes them to be equally likely.");
  for (const agent of reader.agents) {
    const moved = model.factors.filter((_, at) => controllers[at]?.some((mover) => mover.agent === agent));
    if (moved.length > 1)
      notes.push(`Agent ${agent} chooses a separate action for each of ${listSome(moved.map(({ name }) => name))}.`);
  }
  return { model: withCopies(model, holders, observers, controllers), notes: [...notes, ...loose] };
}
