import type { DesignProperties } from './design-properties.js';
import type { Part } from './part.js';

export const DOMAIN_MODEL = 'DomainModels$DomainModel';

/** The type of the document that holds each kind of element. */
export const DOCUMENT_TYPES = {
  enumeration: 'Enumerations$Enumeration',
  constant: 'Constants$Constant',
  microflow: 'Microflows$Microflow',
  nanoflow: 'Microflows$Nanoflow',
  page: 'Pages$Page',
  workflow: 'Workflows$Workflow',
  'java action': 'JavaActions$JavaAction',
  'javascript action': 'JavaScriptActions$JavaScriptAction',
  'json structure': 'JsonStructures$JsonStructure',
} as const;

/** There is one for the whole project, which has no name. */
export const NAVIGATION = { type: 'Navigation$NavigationDocument', name: '' } as const;

/** A stored OQL query. MDL has none, so a call of the OQL module gets the query in place of its name. */
export const DATA_SET = 'DataSets$DataSet';

/** A domain model is named after its module, and any other document is `Module.Name`. */
export interface UnitName {
  readonly type: string;
  readonly name: string;
}

export const documentKey = ({ type, name }: UnitName): string => `${type} ${name.toLowerCase()}`;

export const moduleName = (name: string): string => name.split('.', 1)[0] ?? name;

/** A document, or a part of the project that is stored like one. */
export interface Unit extends UnitName {
  /** `A/B`, or empty at the top of the module. */
  readonly folder: string;
  readonly root: Part;
}

export interface Module {
  readonly name: string;
  readonly fromMarketplace: boolean;
}

/** What a project holds, from its file, from Studio Pro or from both. */
export interface MendixProject {
  readonly modules: readonly Module[];
  readonly units: readonly Unit[];
  readonly designProperties?: DesignProperties;
  /** A sentence for each unit that could not be read. */
  readonly damage: readonly string[];
}
