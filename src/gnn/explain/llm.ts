import { ModelwrightError } from '../../common/errors.js';
import { shorten } from '../../common/text.js';
import { HostList, type OutboundResponse, sendRequest } from '../../run/index.js';
import { PROVIDERS, type Provider } from '../choices.js';
import { GNN_LIMITS } from '../limits.js';

/** An OpenAI-compatible server. Only the owner's environment can name one; there is no default and no tool argument. */
export interface LlmEndpoint {
  readonly provider: Provider;
  /** Ends in a slash. */
  readonly base: URL;
  readonly model: string;
  readonly key?: string;
}

const setting = (provider: Provider, name: string): string | undefined =>
  process.env[`${provider.toUpperCase()}_${name}`]?.trim() || undefined;

function notConfigured(message: string): ModelwrightError {
  return new ModelwrightError('NOT_CONFIGURED', message, {
    hint: 'The owner sets OLLAMA_BASE_URL and OLLAMA_MODEL, or OPENAI_BASE_URL, OPENAI_MODEL and OPENAI_API_KEY. The prompts explain_gnn_model and improve_gnn_model need no endpoint.',
  });
}

export function configuredEndpoint(wanted?: Provider): LlmEndpoint {
  const preferred = PROVIDERS.filter((name) => name === process.env.DEFAULT_PROVIDER);
  const provider = (wanted ? [wanted] : [...preferred, ...PROVIDERS]).find((name) => setting(name, 'BASE_URL'));
  if (!provider) throw notConfigured(`No ${wanted ?? 'LLM'} endpoint is configured.`);
  const [address = '', model, key] = ['BASE_URL', 'MODEL', 'API_KEY'].map((name) => setting(provider, name));
  const prefix = provider.toUpperCase();
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw notConfigured(`${prefix}_BASE_URL is not an http:// or https:// address.`);
  if (!model) throw notConfigured(`${prefix}_MODEL is not set.`);
  const base = new URL(address);
  // Ollama's address is usually given without the path of its compatible API.
  base.pathname = `${base.pathname.replace(/\/+$/, '') || '/v1'}/`;
  return { provider, base, model, key };
}

async function send(
  { base, key }: LlmEndpoint,
  path: string,
  seconds: number,
  body?: object,
  signal?: AbortSignal,
): Promise<OutboundResponse> {
  const headers = new Headers(body && { 'content-type': 'application/json' });
  const timeoutMs = seconds * 1000;
  const response = await sendRequest(
    {
      method: body ? 'POST' : 'GET',
      url: new URL(path, base).href,
      headers: [...headers, ...(key ? [['authorization', `Bearer ${key}`] as const] : [])],
      body: body && JSON.stringify(body),
      timeoutMs,
    },
    {
      allowed: new HostList([base.origin]),
      namesHosts: true,
      mostMs: timeoutMs,
      signal,
      beforeSending: async () => {},
    },
  );
  if (response.status === 200) return response;
  // Some servers repeat the key that they refuse.
  const said = shorten((key ? response.text().replaceAll(key, '…') : response.text()).trim(), 300);
  throw new ModelwrightError('EXTERNAL_FAILURE', `The LLM endpoint answered ${response.status}: ${said}`);
}

export async function ping(endpoint: LlmEndpoint, signal?: AbortSignal): Promise<void> {
  await send(endpoint, 'models', 5, undefined, signal);
}

export async function requestCompletion(endpoint: LlmEndpoint, prompt: string, signal?: AbortSignal): Promise<string> {
  const request = { model: endpoint.model, messages: [{ role: 'user', content: prompt }], stream: false };
  const response = await send(endpoint, 'chat/completions', GNN_LIMITS.llmSeconds, request, signal);
  try {
    return JSON.parse(response.text()).choices[0].message.content.trim();
  } catch (cause) {
    throw new ModelwrightError('EXTERNAL_FAILURE', 'The LLM endpoint did not answer with a chat completion.', {
      cause,
    });
  }
}
