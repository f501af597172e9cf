import { setTimeout as sleep } from 'node:timers/promises';
import { ModelwrightError } from '../../common/errors.js';
import { shorten } from '../../common/text.js';
import type { StudioAbilities } from '../capabilities.js';
import { Part } from '../part.js';
import { DOCUMENT_TYPES, type Module } from '../project.js';
import { McpConnection, NoAnswer, type StudioTarget } from './connection.js';

const SERVER_NAME = 'mendix-studio-pro';
const NEW_MODULE = { tries: 8, pauseMs: 300 };

export const unexpected = (tool: string, text: string): ModelwrightError =>
  new ModelwrightError('EXTERNAL_FAILURE', `Studio Pro answered ${tool} with: ${shorten(text, 500)}`);

export const isNotFound = (text: string): boolean => /^(ERROR: )?(Module|Document|Page)\b.*not found/i.test(text);

export function parseReply(tool: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw unexpected(tool, text);
  }
}

/** The keys of a widget's `object` and of the items of its lists, without those of Mendix's own types inside them. */
function ownKeys(schema: Part): string[] {
  const properties = schema.part('properties');
  return schema.text('type') === '$object'
    ? Object.keys(properties.json).flatMap((key) => [key, ...ownKeys(properties.part(key).part('items'))])
    : [];
}

/**
 * A session with Studio Pro. Its abilities are inferred from its tools and schemas, because its version says little.
 */
export class Studio {
  readonly connection: McpConnection;
  readonly #schemas = new Map<string, string>();
  readonly #newModules = new Set<string>();

  private constructor(connection: McpConnection) {
    this.connection = connection;
  }

  static during<T>(target: StudioTarget, work: (studio: Studio) => Promise<T>): Promise<T> {
    return McpConnection.during(target, (connection) => {
      const studio = new Studio(connection);
      const name = connection.client.getServerVersion()?.name ?? '';
      if (name === SERVER_NAME && studio.has('ped_read_document')) return work(studio);
      const reason =
        name === SERVER_NAME
          ? 'it has no tools for reading a model'
          : `it calls itself ${JSON.stringify(shorten(name))}`;
      throw new ModelwrightError(
        'EXTERNAL_FAILURE',
        `The server at ${target.url.href} is not Studio Pro 11.11 or later: ${reason}.`,
        {
          hint: `Use the port in Studio Pro's status bar. "modelwright mcp probe" shows what a server offers.`,
        },
      );
    });
  }

  has(tool: string): boolean {
    return this.connection.tools.some(({ name }) => name === tool);
  }

  takes(tool: string, argument: string): boolean {
    return this.connection.tools.some(
      ({ name, inputSchema }) => name === tool && argument in (inputSchema.properties ?? {}),
    );
  }

  /** Calls a tool. It retries for a module that we have just created, which Studio Pro may not know yet. */
  async call(tool: string, input: Record<string, unknown>, module = ''): Promise<string> {
    for (let tries = 1; ; tries++) {
      const text = await this.connection.call(tool, input);
      if (!this.#newModules.has(module) || !/Module .*not found/.test(text) || tries === NEW_MODULE.tries) return text;
      await sleep(NEW_MODULE.pauseMs);
    }
  }

  /** Calls a tool that changes nothing, and repeats it once if there is no answer. */
  async ask(tool: string, input: Record<string, unknown>, module?: string): Promise<string> {
    return this.call(tool, input, module).catch((error: unknown) => {
      if (error instanceof NoAnswer) return this.call(tool, input, module);
      throw error;
    });
  }

  createModule(moduleName: string): Promise<string> {
    this.#newModules.add(moduleName);
    return this.connection.call('ped_create_module', { moduleName });
  }

  /** Fetches type schemas, which Studio Pro requires before a type is written. */
  async fetchSchemas(types: readonly string[]): Promise<void> {
    const elementTypes = [...new Set(types)].filter((type) => !this.#schemas.has(type));
    if (elementTypes.length === 0 || !this.has('ped_get_schema')) return;
    const text = await this.ask('ped_get_schema', { elementTypes });
    for (const type of elementTypes) this.#schemas.set(type, text);
  }

  async schemaOf(type: string): Promise<string> {
    await this.fetchSchemas([type]);
    return this.#schemas.get(type) ?? '';
  }

  async abilities(): Promise<StudioAbilities> {
    const replacesElements = (await this.schemaOf(DOCUMENT_TYPES.microflow)).includes('returnTypeEntity');
    return { has: (tool) => this.has(tool), replacesElements };
  }

  /** The keys in a pluggable widget's schema, or undefined if the project has no such widget. */
  async widgetKeys(id: string): Promise<string[] | undefined> {
    if (!this.has('read_file') || !/^[\w.]+$/.test(id)) return undefined;
    const text = await this.ask('read_file', { path: `/pagegen/customWidgetsVFS/${id}.schema.json` });
    if (!text.startsWith('{')) return undefined;
    return ownKeys(new Part(parseReply('read_file', text)).part('schema').part('properties').part('object'));
  }

  /** Undefined before 11.12, which cannot list them. */
  async modules(): Promise<Module[] | undefined> {
    if (!this.has('list_modules')) return undefined;
    const reply = parseReply('list_modules', await this.ask('list_modules', {}));
    return new Part(Array.isArray(reply) ? { modules: reply } : reply)
      .parts('modules')
      .map((one) => ({
        name: one.text('moduleName'),
        fromMarketplace: one.flag('fromMarketplace') || !one.flag('writable', true),
      }))
      .filter(({ name }) => name !== 'System');
  }

  async hasModule(moduleName: string): Promise<boolean> {
    return (await this.find(moduleName, DOCUMENT_TYPES.enumeration)) !== undefined;
  }

  /** The module's documents of one type. Undefined if there is no such module. */
  async find(moduleName: string, documentType: string): Promise<{ name: string; folder: string }[] | undefined> {
    const text = await this.ask('ped_find_document', { moduleName, documentType }, moduleName);
    if (/Module .*not found/.test(text)) return undefined;
    if (/Unknown document type|is not supported/.test(text) && !text.startsWith('{')) return [];
    return new Part(parseReply('ped_find_document', text))
      .parts('foundDocuments')
      .map((one) => ({ name: one.text('qualifiedName'), folder: one.text('folderPath') }));
  }
}
