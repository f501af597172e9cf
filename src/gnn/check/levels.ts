import { listSome } from '../../common/text.js';
import type { DiscreteModel, Factor, LevelLink, Modality } from '../generative.js';
import { edgesOf } from '../syntax/tree.js';
import type { Coupling } from './coupling.js';
import { type GnnScope, scalarOf } from './scope.js';

/** A likelihood whose outcome the connections identify with a lower factor's state. */
interface Candidate {
  readonly modality: Modality;
  readonly lower: Factor;
}

const priorNameOf = ({ tensorName }: Factor): string => `D${tensorName.slice(1)}`;

/** `s_level2`, `C2` and `π2` are all of level 2. */
const levelOf = (name: string): string | undefined => /(\d+)$/.exec(name)?.[1];

function candidatesOf(scope: GnnScope, { factors, modalities }: DiscreteModel, isHierarchy: boolean): Candidate[] {
  return modalities.flatMap((modality) => {
    const { tensorName, name: outcome } = modality;
    // Without a D at its end, a connection says nothing of its direction, so the levels' numbers must allow it.
    const mayBeBelow = (lower: Factor): boolean =>
      isHierarchy && !(Number(levelOf(lower.name)) >= Number(levelOf(tensorName)));
    const isLinked = (lower: Factor): boolean =>
      [tensorName, outcome].some(
        (source) =>
          scope.leadsTo(source, priorNameOf(lower)) || (mayBeBelow(lower) && scope.leadsTo(source, lower.name)),
      ) ||
      (mayBeBelow(lower) && scope.leadsTo(lower.name, outcome));
    return factors
      .filter((factor, index) => !modality.factors.includes(index) && isLinked(factor))
      .map((lower) => ({ modality, lower }));
  });
}

/** How many steps the lower level takes for one of the upper. */
function ratioOf(scope: GnnScope, { modality, lower }: Candidate): { key: string; ratio?: number } {
  const [above, below] = [levelOf(modality.tensorName), levelOf(lower.name)];
  const keys = [`${above}_${below}`, `${below}_${above}`, modality.tensorName.replace(/^A_?/, '')]
    .map((suffix) => `timescale_ratio_${suffix}`)
    .concat('timescale_ratio');
  const key = keys.find((one) => scope.settings.has(one) || scope.values.has(one)) ?? 'timescale_ratio';
  const ratio = scalarOf(scope.settings.get(key) ?? scope.values.get(key));
  return { key, ratio: ratio !== undefined && Number.isInteger(ratio) && ratio >= 1 ? ratio : undefined };
}

function obstacleOf(scope: GnnScope, model: DiscreteModel, candidates: readonly Candidate[]): string | undefined {
  if (candidates.length === 0)
    return "No connection leads from an upper level's A to a lower level's D, as A_level2>D_level1 does";
  for (const candidate of candidates) {
    const { modality, lower } = candidate;
    if (modality.outcomes.length !== lower.states.length)
      return `${modality.tensorName} has ${modality.outcomes.length} outcomes, but ${lower.name} has ${lower.states.length} states`;
    if (candidates.some((other) => other !== candidate && (other.lower === lower || other.modality === modality)))
      return `${modality.tensorName} and ${lower.name} are not paired with each other alone`;
    const { key, ratio } = ratioOf(scope, candidate);
    if (!ratio)
      return `${key} must say, as a whole number, how many steps of ${lower.name} make one of the level above`;
  }
  const learner = [...model.factors, ...model.modalities].find(({ counts }) => counts);
  return learner && `${learner.tensorName} has Dirichlet counts, and coupled levels do not learn`;
}

/** Orders the links from the bottom up. Returns undefined if they form a circle or give a factor two periods. */
function linksOf(scope: GnnScope, model: DiscreteModel, candidates: readonly Candidate[]): LevelLink[] | undefined {
  const periods = new Map<number, number>();
  const links: LevelLink[] = [];
  for (let waiting = [...candidates]; waiting.length > 0; ) {
    const isUpper = (factor: Factor): boolean =>
      waiting.some(({ modality }) => modality.factors.includes(model.factors.indexOf(factor)));
    const next = waiting.find(({ lower }) => !isUpper(lower));
    if (!next) return undefined;
    const lower = model.factors.indexOf(next.lower);
    const period = (periods.get(lower) ?? 1) * (ratioOf(scope, next).ratio ?? 1);
    if (next.modality.factors.some((upper) => (periods.get(upper) ?? period) !== period)) return undefined;
    for (const upper of next.modality.factors) periods.set(upper, period);
    links.push({ modality: model.modalities.indexOf(next.modality), lower, period });
    waiting = waiting.filter((one) => one !== next);
  }
  return links;
}

/** Names the connections between levels that no tensor gives numbers for, such as `s_level2>C_level1`. */
function looseConnections(scope: GnnScope, model: DiscreteModel, coupled: readonly Candidate[]): string[] {
  const realised = [
    ...model.modalities.map((one) => [one.name, one.tensorName, ...one.factors.map((at) => model.factors[at]?.name)]),
    ...coupled.map(({ modality, lower }) => [
      ...[modality.name, modality.tensorName, lower.name, priorNameOf(lower)],
      ...modality.factors.map((at) => model.factors[at]?.name),
    ]),
  ];
  const loose = edgesOf(scope.model).filter(
    ({ source, target }) =>
      levelOf(source) &&
      levelOf(target) &&
      levelOf(source) !== levelOf(target) &&
      !realised.some((names) => names.includes(source) && names.includes(target)),
  );
  const names = loose.map(({ source, target }) => `${source} to ${target}`);
  return names.length > 0
    ? [`These connections between levels are not run, since no tensor gives their numbers: ${listSome(names)}.`]
    : [];
}

/** Couples the levels of a hierarchy, or says what the file lacks for that. */
export function coupleLevels(scope: GnnScope, model: DiscreteModel, isHierarchy: boolean): Coupling | undefined {
  const candidates = candidatesOf(scope, model, isHierarchy);
  if (!isHierarchy && candidates.length === 0) return undefined;
  const obstacle = obstacleOf(scope, model, candidates);
  const links = obstacle ? undefined : linksOf(scope, model, candidates);
  if (!links) {
    const reason = obstacle ?? 'Their connections form a circle, or give one level two timescales';
    return {
      notes: [`The levels run side by side, on one clock. ${reason}.`, ...looseConnections(scope, model, candidates)],
    };
  }
  const notes = links.map(({ modality, lower, period }) => {
    const [{ tensorName, name }, factor] = [model.modalities[modality] as Modality, model.factors[lower] as Factor];
    return `${tensorName} gives ${factor.name} its prior every ${period === 1 ? 'step' : `${period} steps`}, in place of ${priorNameOf(factor)}. ${name} is inferred from below, not observed.`;
  });
  return { model: { ...model, links }, notes: [...notes, ...looseConnections(scope, model, candidates)] };
}
