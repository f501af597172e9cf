import { checkFiltered, checkListed, problemsOf } from './check.js';
import { Constructors } from './constructors.js';
import { Project, Refusal, show } from './model.js';
import { expandPage, WIDGET_SCHEMAS } from './pages.js';
import { updateDocument } from './update.js';

const CHECK_LAG_MS = 120;
const MODULE_LAG_MS = 100;
const CREATED = [
  'Enumerations$Enumeration',
  'Constants$Constant',
  'Microflows$Microflow',
  'Workflows$Workflow',
  'JsonStructures$JsonStructure',
];
const FOUND = [
  ...CREATED,
  'Microflows$Nanoflow',
  'Pages$Page',
  'JavaActions$JavaAction',
  'JavaScriptActions$JavaScriptAction',
];
const PAGE_KEYS = ['title', 'layout', 'parameters', 'variables', 'widgets'];

export const WRITING_TOOLS = [
  'ped_create_module',
  'ped_create_document',
  'ped_update_document',
  'ped_delete_document',
  'pg_write_page',
  'pg_patch_page',
];

function cutOff(value, depth) {
  if (Array.isArray(value)) return depth > 0 ? value.map((item) => cutOff(item, depth - 1)) : value.map(() => '...');
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, cutOff(one, depth)]));
}

/** The tools of one version of Studio Pro, over one model that all its clients share. */
export class Tools {
  project = new Project();
  /**
   * `operation(entry)` may give 'drop' or a complaint, `content(written)` may alter a new document, and
   * `problem(element)` may give an error for the check.
   */
  faults = {};
  /** What the check said before each recent write. */
  #verdicts = [];

  constructor(minor) {
    this.minor = minor;
    this.replaces = minor >= 14;
    this.constructors = new Constructors(this.project, this.replaces);
  }

  /** The arguments of each tool. */
  get list() {
    const since = (minor, tools) => (this.minor >= minor ? tools : undefined);
    return {
      ped_get_schema: since(13, ['elementTypes', 'kind']) ?? ['elementTypes'],
      ped_find_document: ['moduleName', 'documentType'],
      ped_read_document: ['documentType', 'documentName', 'paths'],
      ped_create_module: ['moduleName'],
      ped_create_document: ['documents'],
      ped_update_document: ['documentType', 'documentName', 'operations'],
      ped_check_errors: since(15, ['filters', 'pagination']) ?? ['documents'],
      read_file: ['path'],
      ...since(16, { ped_delete_document: ['documents'] }),
      pg_read_page: ['moduleName', 'pageName', ...(since(13, ['depth', 'paths']) ?? [])],
      ...(since(12, { pg_patch_page: ['moduleName', 'pageName', 'patches'], list_modules: [] }) ?? {
        pg_write_page: ['moduleName', 'pageName', 'content'],
      }),
    };
  }

  problems() {
    return problemsOf(this.project, this.faults.problem);
  }

  /** A failure is text like any other. */
  call(name, input) {
    if (WRITING_TOOLS.includes(name)) this.#verdicts.push({ time: Date.now(), problems: this.problems() });
    try {
      const result = this[name](input);
      return typeof result === 'string' ? result : JSON.stringify(result);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return `${name === 'ped_create_document' ? 'Creating documents failed (1 of 1):\n' : ''}ERROR: ${error.message}`;
    }
  }

  list_modules() {
    return [...this.project.modules.values()].map(({ name, marketplace }) => ({
      moduleName: name,
      writable: !marketplace,
      fromMarketplace: marketplace,
    }));
  }

  ped_get_schema({ elementTypes }) {
    if (!this.replaces)
      return { schemas: elementTypes.map((elementType) => ({ elementType, schema: { type: '$constructor' } })) };
    const fields = {
      Microflows$Microflow: 'returnTypeEntity?: Reference;',
      Workflows$Workflow: 'context: Reference;',
      Workflows$MultiUserTaskActivity: 'taskPage: Element;',
    };
    return {
      kind: 'constructor',
      schema: elementTypes.map((type) => `constructor type '${type}' = { ${fields[type] ?? ''} }`).join('\n'),
    };
  }

  ped_find_document({ moduleName, documentType }) {
    if (!FOUND.includes(documentType)) throw new Refusal(`Unknown document type '${documentType}'.`);
    const found = [...this.project.module(moduleName).documents].filter(([, { root }]) => root.$Type === documentType);
    return { foundDocuments: found.map(([qualifiedName, { folderPath }]) => ({ qualifiedName, folderPath })) };
  }

  ped_read_document({ documentType, documentName, paths = ['/'] }) {
    if (documentType.startsWith('Security')) throw new Refusal(`Unknown document type '${documentType}'.`);
    const root = this.project.document(documentType, documentName);
    return { folderPath: '', results: paths.map((path) => ({ path, result: show(root, documentName, path) })) };
  }

  ped_create_module({ moduleName }) {
    if (this.project.modules.has(moduleName)) throw new Refusal(`Module '${moduleName}' already exists.`);
    this.project.addModule(moduleName, { readyAt: Date.now() + MODULE_LAG_MS });
    return `Module '${moduleName}' created successfully.`;
  }

  ped_create_document({ documents }) {
    for (const { documentType, moduleName, documentName, documentContent, folderPath = '' } of documents) {
      if (!CREATED.includes(documentType)) throw new Refusal(`Document type '${documentType}' cannot be created.`);
      const { documents: held } = this.project.writable(moduleName);
      if (held.has(`${moduleName}.${documentName}`)) throw new Refusal(`Document '${documentName}' already exists.`);
      this.faults.content?.(documentContent);
      held.set(`${moduleName}.${documentName}`, {
        folderPath,
        root: this.constructors.make({ ...documentContent, $Type: documentType }),
      });
    }
    return `SUCCESS: Creating documents (${documents.length})`;
  }

  /** No outside call has been seen to work. `deletes` stands for a release in which it does. */
  ped_delete_document({ documents: [{ moduleName, documentName }] }) {
    if (!this.deletes) return "Deleting documents failed (1 of 1):\nERROR: Session 'mcp-server' not found";
    this.project.writable(moduleName).documents.delete(`${moduleName}.${documentName}`);
    return 'Done.';
  }

  read_file({ path }) {
    const own = WIDGET_SCHEMAS[/^\/pagegen\/customWidgetsVFS\/(.*)\.schema\.json$/.exec(path)?.[1]];
    if (!own) throw new Refusal(`File '${path}' not found`);
    const properties = { name: { type: 'string' }, object: { type: '$object', properties: own } };
    return { elementType: 'CustomWidgets$CustomWidget', schema: { type: '$constructor', properties } };
  }

  ped_update_document(input) {
    return updateDocument(this, input);
  }

  ped_check_errors(input) {
    this.#verdicts = this.#verdicts.filter(({ time }) => time > Date.now() - CHECK_LAG_MS);
    return (this.minor >= 15 ? checkFiltered : checkListed)(this.#verdicts[0]?.problems ?? this.problems(), input);
  }

  pg_read_page({ moduleName, pageName, depth = this.minor >= 13 ? 4 : Number.POSITIVE_INFINITY }) {
    const { $Type: _, ...page } = this.project.document('Pages$Page', `${moduleName}.${pageName}`);
    return cutOff(page, depth);
  }

  pg_write_page({ moduleName, pageName, content }) {
    const unknown = Object.keys(content).find((key) => !PAGE_KEYS.includes(key));
    if (unknown || !content.widgets[0]?.widgets.length) throw new Refusal(`Invalid page: ${unknown ?? 'it is empty'}`);
    this.faults.content?.(content);
    const root = { $Type: 'Pages$Page', ...expandPage(content) };
    this.project.writable(moduleName).documents.set(`${moduleName}.${pageName}`, { folderPath: '', root });
    return 'Page written successfully.';
  }

  pg_patch_page({ patches: [{ op, path, value }], ...page }) {
    if (op !== 'replace' || path !== '') throw new Refusal('The stand-in only replaces whole pages.');
    return this.pg_write_page({ ...page, content: value });
  }
}
