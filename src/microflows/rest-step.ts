import { ModelwrightError } from '../common/errors.js';
import { sameName } from '../common/text.js';
import { cannotRun } from '../core/index.js';
import type { BoundArgument, StepOf } from '../mdl/microflow/bound.js';
import type { LiveObject, MicroflowValue } from '../objects/index.js';
import { httpMessage } from '../objects/index.js';
import { type HostList, type OutboundRequest, type OutboundResponse, requireSuccess } from '../run/index.js';
import type { Activation, CompiledStep } from './activation.js';
import { compileCount, compileText } from './step-arguments.js';

function responseObject(call: Activation, response: OutboundResponse): Promise<LiveObject> {
  const { secrets } = call.run;
  const values = {
    StatusCode: response.status,
    ReasonPhrase: secrets.scrubAnswer(response.statusText),
    Content: secrets.scrubAnswer(response.text()),
  };
  const headers = Array.from(response.headers, ([name, value]): [string, string] => [name, secrets.scrubAnswer(value)]);
  return httpMessage(call.context.space, 'System.HttpResponse', values, headers);
}

/** Expressions see only a mark for a secret that is bound to hosts. A request with one may go to those hosts only. */
function compileRequest(step: StepOf<'rest'>): (call: Activation) => Promise<OutboundRequest> {
  const { method, auth } = step;
  const [url, body, seconds] = [compileText(step.url), compileText(step.body), compileCount(step.timeout)];
  const [user, password] = [compileText(auth?.user), compileText(auth?.password)];
  const compileNamed = ({ name, value }: BoundArgument) => ({ name, text: compileText(value) });
  const [namedHeaders, parts] = [step.headers.map(compileNamed), step.form?.map(compileNamed)];
  return async (call) => {
    const { secrets } = call.run;
    const confinedTo: HostList[] = [];
    const evaluate = async (text: typeof url): Promise<string> => {
      const marks = new Set<string>();
      call.requestMarks = marks;
      const value = await text(call).finally(() => Object.assign(call, { requestMarks: undefined }));
      if ([...marks].every((mark) => value.includes(mark))) return value;
      const message = 'A secret that is bound to hosts can only be sent as it is, not changed or looked at.';
      throw cannotRun(new ModelwrightError('FORBIDDEN', message));
    };
    const revealed = async (text: typeof url): Promise<string> => secrets.reveal(await evaluate(text), confinedTo);
    let headers: [string, string][] = [];
    for (const { name, text } of namedHeaders) headers.push([name, await revealed(text)]);
    if (step.omitsEmptyHeaders) headers = headers.filter(([, value]) => value !== '');
    if (auth) {
      const bound = confinedTo.length;
      const credentials = Buffer.from(`${await revealed(user)}:${await revealed(password)}`).toString('base64');
      headers.push([
        'Authorization',
        `Basic ${confinedTo.length > bound ? secrets.sent(credentials) : secrets.use(credentials)}`,
      ]);
    }
    let content: OutboundRequest['body'] = await revealed(body);
    if (step.content) {
      content = await (await import('./mapping-steps.js')).requestContent(call, step.content);
      if (!headers.some(([name]) => sameName(name, 'Content-Type')))
        headers.push(['Content-Type', step.content.mapping ? 'application/json' : 'application/octet-stream']);
    } else if (parts) {
      const form = new FormData();
      for (const { name, text } of parts) form.append(name, await revealed(text));
      const encoded = new Response(form);
      content = Buffer.from(await encoded.arrayBuffer());
      // Only this type names the boundary between the parts.
      headers = headers.filter(([name]) => !sameName(name, 'Content-Type'));
      headers.push(['Content-Type', String(encoded.headers.get('Content-Type'))]);
    }
    return {
      method,
      url: secrets.revealInAddress(await evaluate(url), confinedTo),
      headers,
      body: content,
      timeoutMs: ((await seconds(call)) ?? 0) * 1000 || undefined,
      confinedTo,
    };
  };
}

async function resultOf(
  call: Activation,
  returns: StepOf<'rest'>['returns'],
  response: OutboundResponse,
): Promise<MicroflowValue> {
  const text = (): string => call.run.secrets.scrubAnswer(response.text());
  if (typeof returns === 'string') return returns === 'string' ? text() : returns === 'status' ? response.status : null;
  const { importText, responseFile } = await import('./mapping-steps.js');
  return 'file' in returns ? responseFile(call, returns.file, response) : importText(call, returns, text());
}

/** `$latestHttpResponse` has the response, also after an error. */
export function restStep(step: StepOf<'rest'>): CompiledStep {
  const { result, returns } = step;
  const request = compileRequest(step);
  return async (call) => {
    const latest = call.flow.latestHttpResponse;
    // Offline, a request is skipped if the microflow does not use its outcome.
    const isUsed = result || latest || typeof returns === 'object';
    if (call.run.isOffline && !isUsed && step.onError?.kind !== 'handler') return;
    if (latest) call.slots[latest.slot] = null;
    const response = await call.run.request(await request(call));
    const object = latest || returns === 'response' ? await responseObject(call, response) : null;
    if (latest) call.slots[latest.slot] = object;
    requireSuccess(response);
    if (!result && typeof returns === 'string') return;
    const value = returns === 'response' ? object : await resultOf(call, returns, response);
    if (result && returns !== 'nothing') call.slots[result.slot] = value;
  };
}
