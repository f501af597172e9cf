import type { DecisionRule, Participants, Targeting, Voting } from '../../mdl/workflows/bound.js';
import type { Json } from '../part.js';
import type { WantedPart } from './wanted.js';

export const workflowElement = (kind: string, fields: Json = {}): Json => ({ $Type: `Workflows$${kind}`, ...fields });
export const stringTemplate = (text = ''): Json => ({ $Type: 'Microflows$StringTemplate', text });

export function targetingOf(targeting: Targeting): Json {
  if (targeting.kind === 'none') return workflowElement('NoUserTargeting');
  const who = targeting.of === 'groups' ? 'Group' : 'User';
  return targeting.kind === 'xpath'
    ? workflowElement(`XPath${who}Targeting`, { xPathConstraint: targeting.written })
    : workflowElement(`Microflow${who}Targeting`, { microflow: targeting.call.microflow.name.text });
}

/** The constructor's fields, and the element that they make. */
type Forms = readonly [made: Json, read: Json];

// "participiant" is the server's own spelling.
function participantForms(participants: Participants): Forms {
  if (participants.kind === 'all') return [{ participiantInput: 'AllTargetUsers' }, workflowElement('AllUserInput')];
  const { kind, amount } = participants;
  return [
    { participiantInput: kind === 'percent' ? 'Percentage' : 'AbsoluteNumber', participiantValue: amount },
    kind === 'percent'
      ? workflowElement('PercentageAmountUserInput', { percentage: amount })
      : workflowElement('AbsoluteAmountUserInput', { amount }),
  ];
}

function ruleForms(rule: DecisionRule): Forms {
  const forms = (completionCriteria: string, made: Json = {}, read: Json = {}): Forms => [
    { completionCriteria, ...made },
    workflowElement(`${completionCriteria}CompletionCriteria`, read),
  ];
  switch (rule.kind) {
    case 'consensus':
      return forms('Consensus');
    case 'majority':
      return forms('Majority', { majorityType: 'MoreThanHalf' }, { completionType: 'Absolute' });
    case 'most-chosen':
      return forms('Majority', { majorityType: 'MostChosen' }, { completionType: 'Relative' });
    case 'threshold': {
      const isShare = rule.unit === 'percent';
      return forms(
        'Threshold',
        { thresholdType: isShare ? 'Percentage' : 'AbsoluteNumber', thresholdValue: rule.amount },
        { completionType: isShare ? 'Relative' : 'Absolute', threshold: rule.amount },
      );
    }
    case 'veto':
      return forms('Veto');
    case 'microflow': {
      const microflow = rule.call.microflow.name.text;
      return forms('Microflow', { microflow }, { microflow });
    }
  }
}

export function votingOf({ participants, rule, awaitsAll }: Voting): Pick<WantedPart, 'made' | 'fields' | 'pointers'> {
  const [[input, targetUserInput], [criteria, completionCriteria]] = [participantForms(participants), ruleForms(rule)];
  const outcomes =
    'fallback' in rule ? { fallbackOutcome: rule.fallback.value } : 'veto' in rule && { vetoOutcome: rule.veto.value };
  return {
    made: { ...input, ...criteria, ...outcomes, awaitAllUsers: awaitsAll },
    fields: { targetUserInput, completionCriteria, awaitAllUsers: awaitsAll },
    pointers: Object.fromEntries(Object.entries(outcomes).map(([key, value]) => [`completionCriteria/${key}`, value])),
  };
}
