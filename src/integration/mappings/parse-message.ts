import { ModelwrightError } from '../../common/errors.js';
import { parseExactJsonInSteps } from '../../common/json.js';
import { Numeral } from '../../common/numeral.js';
import { runInTurns } from '../../common/turns.js';
import type { Run } from '../../run/index.js';
import { MAPPING_LIMITS } from './limits.js';

/** Makes the error for a fault in a message. `detail` may quote the message, and `fault` never does. */
export type Refusal = (fault: string, detail?: string) => ModelwrightError;

/** A message that the caller did not send may hold what it must not see. */
export function refusalFor({ session }: Run, isFromCaller: boolean): Refusal {
  const showsValues = isFromCaller || session.permissions.isUnrestricted;
  return (fault, detail) =>
    new ModelwrightError(isFromCaller ? 'INVALID_ARGUMENT' : 'ACTION_FAILED', (showsValues && detail) || fault);
}

const CHARACTERS_PER_TURN = 2 ** 18;

/** Counts brackets and commas, so that a message is refused before any memory is spent on it. */
async function countValues(run: Run, text: string, refuse: Refusal): Promise<number> {
  let [depth, values, inString] = [0, 1, false];
  for (let at = 0; at < text.length; ) {
    for (const end = Math.min(at + CHARACTERS_PER_TURN, text.length); at < end; at++) {
      const character = text[at];
      if (character === '"') inString = !inString;
      else if (inString) at += Number(character === '\\');
      else if (character === ',') values++;
      else if (character === ']' || character === '}') depth--;
      else if (character === '[' || character === '{') {
        values++;
        if (++depth > MAPPING_LIMITS.depth)
          throw refuse(`The JSON is nested too deeply: the limit is ${MAPPING_LIMITS.depth} levels.`);
      }
    }
    if (values > MAPPING_LIMITS.values)
      throw refuse(`The JSON has too many values: the limit is ${MAPPING_LIMITS.values}.`);
    await run.pauseIfDue();
  }
  return values;
}

const BYTES_PER_VALUE = 40;

/** Long numbers become `Numeral`s. An empty text is `null`. */
export async function parseMessage(run: Run, given: string, refuse: Refusal): Promise<unknown> {
  if (given.length > MAPPING_LIMITS.characters)
    throw refuse(`The JSON has too many characters: the limit is ${MAPPING_LIMITS.characters}.`);
  // This also removes a byte order mark.
  const text = given.trim();
  run.allocate(text.length + BYTES_PER_VALUE * (await countValues(run, text, refuse)));
  try {
    return await runInTurns(parseExactJsonInSteps(text || 'null', (digits) => new Numeral(digits)));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw refuse('The text is not valid JSON.', `The text is not valid JSON: ${error.message}.`);
  }
}
