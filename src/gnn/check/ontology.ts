import { LIMITS } from '../../common/limits.js';
import { nearName } from '../../common/near-name.js';
import { listSome } from '../../common/text.js';
import type { GnnFindings } from './findings.js';
import type { GnnScope } from './scope.js';

/** The usual vocabulary of Active Inference, by the part of a model that each term is about. */
const TERMS = {
  states: 'HiddenState NextHiddenState PreviousState State Belief Posterior InternalState ExternalState MarkovBlanket',
  observations: 'Observation Outcome SensoryState Modality Evidence',
  likelihood: 'LikelihoodMatrix Likelihood RecognitionMatrix EmissionMatrix ObservationModel ObservationMatrix',
  dynamics: 'TransitionMatrix TransitionModel GenerativeModel GenerativeProcess',
  preferences: 'LogPreferenceVector PreferenceVector Preference PreferenceMatrix Goal Reward Utility',
  priors: 'PriorOverHiddenStates Prior InitialStateDistribution Habit PolicyPrior',
  action: 'PolicyVector Policy PolicyPosterior Action ActiveState ControlState Agent',
  objectives:
    'VariationalFreeEnergy ExpectedFreeEnergy FreeEnergy EpistemicValue PragmaticValue InstrumentalValue ' +
    'InformationGain Ambiguity Risk Surprise Entropy Accuracy Complexity PredictionError Salience Novelty',
  precision: 'Precision SensoryPrecision PolicyPrecision InverseTemperature Attention Covariance',
  learning: 'LearningRate DirichletParameters ConcentrationParameters',
  time: 'Time TimeStep TimeHorizon PlanningHorizon',
};

const GROUP_OF = new Map(
  Object.entries(TERMS).flatMap(([group, terms]) => terms.split(' ').map((term) => [term, group] as const)),
);
const LONGEST_FIRST = [...GROUP_OF.keys()].sort((a, b) => b.length - a.length);

export interface TermVerdict {
  readonly term: string;
  /** A refined term contains a standard one, as RewardLikelihoodMatrix does. */
  readonly status: 'standard' | 'refined' | 'unknown';
  readonly group?: string;
  readonly refines?: string;
  readonly suggestion?: string;
}

export interface OntologyAnnotation extends TermVerdict {
  readonly variable: string;
}

export function classifyTerm(term: string): TermVerdict {
  if (GROUP_OF.has(term)) return { term, status: 'standard', group: GROUP_OF.get(term) };
  // Look for a typo first. Otherwise a misspelt long term would pass as a refinement of a short one.
  const alike = LONGEST_FIRST.filter(
    (known) => Math.abs(known.length - term.length) <= 1 && known[0] === term[0]?.toUpperCase(),
  );
  const suggestion = nearName(term, alike);
  const refines =
    LONGEST_FIRST.find((known) => term.endsWith(known)) ?? LONGEST_FIRST.find((known) => term.includes(known));
  if (refines && !suggestion) return { term, status: 'refined', group: GROUP_OF.get(refines), refines };
  return { term, status: 'unknown', ...(suggestion && { suggestion }) };
}

export function checkOntology(scope: GnnScope, findings: GnnFindings): OntologyAnnotation[] {
  const annotations = [...scope.terms.values()].map(({ name, text, line }) => {
    if (!scope.has(name)) findings.warn('ontology', line, `${name} has an ontology term but is not declared.`);
    const verdict = classifyTerm(text.slice(0, LIMITS.nameLength));
    if (verdict.suggestion)
      findings.warn('ontology', line, `${text} is not a known term. Did you mean ${verdict.suggestion}?`);
    return { variable: name, ...verdict };
  });
  const invented = annotations.filter(({ status, suggestion }) => status === 'unknown' && !suggestion);
  if (invented[0]) {
    const terms = listSome([...new Set(invented.map(({ term }) => term))], 8);
    findings.warn('ontology', scope.terms.get(invented[0].variable)?.line, `These are not known terms: ${terms}.`);
  }
  return annotations;
}
