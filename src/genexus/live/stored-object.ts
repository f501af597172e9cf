import { GxObject } from '../model/gx-object.js';
import { qualify } from '../model/names.js';
import { PART_GUIDS, type PartName, typeNamed } from '../model/object-types.js';
import { gxPropertiesOf, type PropertyValues, propertiesXml } from '../model/properties.js';
import { cdata, tag } from '../xml/splice.js';
import { parseElement } from '../xml/tree.js';
import type { ObjectRow } from './queries.js';

/**
 * The parts that a KB stores as text, with the names of their types there. Other parts are stored in a different form
 * from the export's.
 */
export const STORED_TEXTS: Partial<Record<PartName, RegExp>> = {
  procedureSource: /^Procedure$/i,
  providerSource: /^DataProviderSource$/i,
  apiSource: /^(ServiceGroup|API)(Source)?(Part)?$/i,
  rules: /^Rules$/i,
  events: /^Events$/i,
  conditions: /^Conditions$/i,
  webForm: /^WebForm$/i,
  template: /Template(Part)?$/i,
  controlProperties: /Properties(Definition)?(Part)?$/i,
  tokens: /Tokens(Part)?$/i,
  styles: /Styles(Part)?$/i,
  elements: /Elements(Part)?$/i,
};

const STORED_TYPES: Readonly<Record<string, string>> = {
  4: 'Numeric',
  5: 'Character',
  6: 'Date',
  12: 'DateTime',
  13: 'VarChar',
  15: 'Boolean',
};

/** What a read found inside an object. */
export interface ObjectContents {
  readonly texts: ReadonlyMap<PartName, string>;
  /** The objects that it uses, written as in a property: a type's GUID, a hyphen and a name. */
  readonly uses: readonly string[];
}

export interface StoredObject {
  readonly row: ObjectRow;
  readonly type: string;
  readonly module: string;
  readonly parentGuid?: string;
  /** Turns a stored link, a type's GUID and an id, into `Domain:Price`. */
  readonly linkOf: (stored: string) => string | undefined;
  readonly inside?: ObjectContents;
}

function exportedProperties({ row, linkOf }: StoredObject): PropertyValues {
  const stored = row.properties?.replace(/^\uFEFF?\s*<\?xml[^>]*>/, '') ?? '';
  const properties = gxPropertiesOf(parseElement(tag('Stored', {}, stored)));
  const [type, link] = [properties.get('ATTCUSTOMTYPE'), properties.get('idBasedOn')];
  const number = /<DataType>(\d+)</.exec(type ?? '')?.[1];
  return {
    ...Object.fromEntries(properties),
    ATTCUSTOMTYPE: number ? `bas:${STORED_TYPES[number] ?? `Type${number}`}` : type,
    idBasedOn: link && (linkOf(link) ?? link),
  };
}

/** Builds an object's export XML from what SQL gives, so that the same code can read both. It is never imported. */
function storedXml(stored: StoredObject): string {
  const { row, type, module, inside } = stored;
  const { guid, parts = [] } = typeNamed(type) ?? {};
  const partsXml = parts.map((part) => {
    const text = inside?.texts.get(part);
    const isKnown = inside && STORED_TEXTS[part];
    return tag(
      'Part',
      { type: PART_GUIDS[part] },
      isKnown ? tag('Source', {}, cdata(text ?? '')) : propertiesXml({ Defaults: 'stored' }),
    );
  });
  const uses = tag('Part', {}, (inside?.uses ?? []).map((use) => propertiesXml({ Uses: use })).join(''));
  const attributes = {
    guid: row.guid,
    parentGuid: stored.parentGuid,
    name: row.name,
    fullyQualifiedName: qualify(module, row.name),
    type: guid,
    description: row.description ?? undefined,
    lastUpdate: row.timestamp,
  };
  return tag(
    type === 'Attribute' ? type : 'Object',
    attributes,
    [...partsXml, uses, propertiesXml(exportedProperties(stored))].join(''),
  );
}

export const storedObject = (stored: StoredObject): GxObject =>
  new GxObject(storedXml(stored), { typeName: stored.type });
