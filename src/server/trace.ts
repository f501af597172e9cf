import { appendFile } from 'node:fs/promises';
import { log } from '../common/log.js';
import { memoizeByObject } from '../common/memoize.js';
import { Scrubber } from '../common/secrets/scrub.js';
import { isObject, shorten } from '../common/text.js';
import { denyOtherUsers, PRIVATE_FILE } from '../common/write-files.js';
import type { Schema } from '../core/index.js';
import { localOwner } from '../core/index.js';
import type { Runtime } from '../runtime/index.js';
import { type RedactionRules, redact } from './redact.js';

export interface TraceOptions {
  readonly file: string;
  /** The most characters of each line's payload. */
  readonly maxChars: number;
  /** Texts to hide, in addition to whatever looks like a secret. */
  readonly secrets: readonly string[];
}

/** Writes the line for a request's response. */
export type ResponseLogger = (response: unknown) => void;

type Json = Record<string, unknown>;

/** If the disk is slow, lines beyond this many are dropped, so that memory does not grow. */
const MOST_WAITING = 1000;

const objectOf = (value: unknown): Json => (isObject(value) ? value : {});
const label = (value: unknown): string | undefined => (typeof value === 'string' ? shorten(value, 200) : undefined);

const hashedFieldsOf = memoizeByObject(
  (schema: Schema): Set<string> =>
    new Set(
      schema.domain.model
        .all('entity')
        .flatMap((entity) =>
          entity.attributes.flatMap(({ name, type }) =>
            type.name === 'HashedString' ? [name.text.toLowerCase()] : [],
          ),
        ),
    ),
);

function summarizeResponse({ result, error }: Json): Json {
  const { structuredContent, isError } = objectOf(result);
  const content = objectOf(structuredContent ?? result);
  const failure = objectOf(error ?? (isError ? content.error : undefined));
  if (error || isError) return { ok: false, errorCode: failure.code, errorMessage: label(failure.message) };
  const list = Object.values(content).find(Array.isArray);
  return {
    ok: true,
    resultKeys: Object.keys(content).slice(0, 50),
    count: list?.length,
    total: content.total,
    nextCursor: content.nextCursor,
  };
}

/** Drops a tool's text block. It repeats the structured content as one string, in which secret keys cannot be found. */
function withoutTextBlock(response: Json): Json {
  const { content: _, ...result } = objectOf(response.result);
  return 'structuredContent' in result ? { ...response, result } : response;
}

/** A JSONL file with a line for each request and each response. Nothing that goes wrong here fails a request. */
export class TraceFile {
  readonly #runtime: Runtime;
  readonly #options: TraceOptions;
  #queue: Promise<void> = Promise.resolve();
  #waiting = 0;
  #hasComplained = false;

  constructor(runtime: Runtime, options: TraceOptions) {
    this.#runtime = runtime;
    this.#options = options;
    denyOtherUsers(options.file);
  }

  request(message: unknown, batch?: { batchIndex: number; batchLength: number }): ResponseLogger {
    const { id, method, params } = objectOf(message);
    const { name, uri } = objectOf(params);
    const isDirect = typeof method === 'string' && !/[./]|^(initialize|ping)$/.test(method);
    const tool = label(method === 'tools/call' || method === 'mcp.tool.execute' ? name : isDirect ? method : undefined);
    const subject = { id: typeof id === 'number' ? id : label(id), method: label(method), tool };
    const kind = tool ? 'tool' : uri ? 'resource' : 'protocol';
    const summary = {
      notification: id === undefined,
      batch: batch !== undefined,
      method: subject.method,
      kind,
      name: tool,
      uri: label(uri),
      ...batch,
    };
    this.#write({ direction: 'request', ...subject, summary }, message);
    const started = performance.now();
    return (response) => {
      const durationMs = Number((performance.now() - started).toFixed(2));
      this.#write(
        { direction: 'response', ...subject, durationMs, summary: summarizeResponse(objectOf(response)) },
        withoutTextBlock(objectOf(response)),
      );
    };
  }

  /** Settles when all lines so far are in the file. */
  flush(): Promise<void> {
    return this.#queue;
  }

  #write(head: Json, payload: unknown): void {
    if (this.#waiting >= MOST_WAITING) return;
    const time = new Date().toISOString();
    this.#waiting++;
    this.#queue = this.#queue
      .then(async () =>
        appendFile(this.#options.file, `${JSON.stringify({ time, ...(await this.#lineOf(head, payload)) })}\n`, {
          mode: PRIVATE_FILE,
        }),
      )
      .catch((error: unknown) => {
        if (!this.#hasComplained) log(`The trace cannot be written: ${(error as Error).message}`, { level: 'warn' });
        this.#hasComplained = true;
      })
      .finally(() => this.#waiting--);
  }

  async #lineOf(head: Json, payload: unknown): Promise<Json> {
    const { maxChars, secrets: values } = this.#options;
    const schema = await this.#runtime.read(localOwner(), (session) => session.schema).catch(() => undefined);
    const secrets: RedactionRules = {
      known: schema?.secrets.scrubber(values) ?? new Scrubber(values),
      fields: schema ? hashedFieldsOf(schema) : new Set(),
    };
    // Without the model we cannot tell which fields are secret, so the payload is left out.
    const clean = schema ? redact(payload, secrets, maxChars) : null;
    const text = JSON.stringify(clean ?? null);
    const size = { payloadChars: JSON.stringify(payload ?? null).length, payloadTruncated: text.length > maxChars };
    const shown = size.payloadTruncated
      ? { payloadLimit: maxChars, payload: { preview: preview(text, maxChars) } }
      : { payload: clean };
    return { ...objectOf(redact(head, secrets, maxChars)), ...size, ...shown };
  }
}

/** Short enough to stay within the limit once its quotes are escaped. */
function preview(text: string, maxChars: number): string {
  let cut = text.slice(0, maxChars);
  while (JSON.stringify({ preview: cut }).length > maxChars) cut = cut.slice(0, Math.floor(cut.length * 0.9));
  return cut.toWellFormed();
}

/** The messages in an HTTP response: JSON, a JSON list, or server-sent events. */
function messagesIn(text: string): unknown[] {
  const parts = /^\s*[[{]/.test(text) ? [text] : [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => data ?? '');
  return parts.flatMap((part) => JSON.parse(part) as unknown);
}

export async function traceExchange(
  trace: TraceFile,
  body: unknown,
  handle: () => Promise<Response> | Response,
): Promise<Response> {
  const requests = (Array.isArray(body) ? body : [body]).map((message: unknown, batchIndex, all) => ({
    id: objectOf(message).id,
    answer: trace.request(message, Array.isArray(body) ? { batchIndex, batchLength: all.length } : undefined),
  }));
  const response = await handle();
  const answerAll = (text: string): void => {
    for (const message of messagesIn(text)) {
      const index = Array.isArray(body) ? requests.findIndex(({ id }) => id === objectOf(message).id) : 0;
      if (index >= 0 && !('method' in objectOf(message))) requests.splice(index, 1)[0]?.answer(message);
    }
  };
  // If the client disconnects, the stream ends early and there is no response to write.
  response
    .clone()
    .text()
    .then(answerAll)
    .catch(() => {});
  return response;
}
