import { bareName } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, fixedText, identifier, optionalClause, quoted } from './element-text.js';

export const IMPORT_MAPPING = 'ImportMappings$ImportMapping';
export const EXPORT_MAPPING = 'ExportMappings$ExportMapping';

export const documentHead = (kind: string, { name, folder, root }: Unit): string =>
  `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify ${kind} ${identifier(name)}${optionalClause('folder', folder)}`;

/** Mappings are written with the keys, so the structure's custom names are not needed. */
export const jsonStructureText = (unit: Unit): ElementText =>
  fixedText(
    'json structure',
    unit.name,
    `${documentHead('json structure', unit)} sample ${quoted(unit.root.text('jsonSnippet').trim() || '{}')};`,
  );

const ITEM = '[]';

export function keyText(key: string): string {
  if (/^[A-Za-z_]\w*$/.test(key)) return key;
  return /["`\r\n]/.test(key) ? quoted(key) : `"${key}"`;
}

/** The steps of a path such as `(Object)|tags|(Wrapper)|(Value)`, after those of the enclosing element. */
function stepsOf(path: string, outer: Part | undefined): string[] {
  const steps = path.split('|').slice(outer ? outer.text('jsonPath').split('|').length : 1);
  return steps
    .filter((step) => step !== '(Value)')
    .map((step) => (/^\((Object|Array|Wrapper)\)$/.test(step) ? ITEM : keyText(step)));
}

const isValue = (element: Part): boolean => element.kind === 'ValueMappingElement';

/** The elements that map something. One without an entity only lengthens the paths of those in it. */
export const mappedIn = (elements: readonly Part[]): Part[] =>
  elements.flatMap((one) => {
    if (isValue(one)) return one.text('attribute') ? [one] : [];
    return one.text('entity') ? [one] : mappedIn(one.parts('children'));
  });

/** A structure says where the arrays are, so `[]` is needed only to tell an array from its items. */
export function pathSteps(element: Part, outer: Part | undefined, knowsArrays: boolean): string[] {
  const steps = stepsOf(element.text('jsonPath'), outer);
  const isContainer = mappedIn(element.parts('children')).some(
    (one) => stepsOf(one.text('jsonPath'), element)[0] === ITEM,
  );
  const isImplied = knowsArrays && steps.at(-1) === ITEM && !isContainer && (steps.length > 1 || !outer);
  return isImplied ? steps.slice(0, -1) : steps;
}

function sourceText(element: Part): string {
  if (element.text('objectHandling') !== 'Custom') return '';
  const call = element.part(element.has('customHandlerCall') ? 'customHandlerCall' : 'mappingMicroflowCall');
  const given = call.parts('parameterMappings').map((one) => {
    const [path, levels] = [one.text('jsonValueElementPath'), Number(one.text('levelOfParent'))];
    const named = /^\((parent|parameter)\)$/.exec(path)?.[1];
    const value = named ?? (levels > 0 ? `parent(${levels})` : stepsOf(path, element).join('/') || '$value');
    return `${identifier(bareName(one.text('parameter')))}: ${value}`;
  });
  return ` by ${identifier(call.text('microflow'))}(${given.join(', ')})`;
}

function valueLine(element: Part, outer: Part, isImport: boolean): string {
  const attribute = identifier(bareName(element.text('attribute')));
  const path = stepsOf(element.text('jsonPath'), outer).join('/') || '$value';
  const converter = element.text('converter');
  const converted = (text: string): string => (converter ? `${converter}(${text})` : text);
  if (!isImport) return `${path} = ${converted(attribute)}`;
  return `${attribute} = ${converted(path)}${element.flag('isKey') ? ' key' : ''}`;
}

interface Style {
  readonly isImport: boolean;
  readonly hasStructure: boolean;
}

/** The line of an object element, with the lines inside it. The root has no `outer` element. */
export function objectLine(element: Part, outer: Part | undefined, style: Style): string {
  const { isImport, hasStructure } = style;
  const handling = element.text('objectHandling');
  const target = [element.text('association'), element.text('entity')].filter(Boolean).join('/') + sourceText(element);
  const backup = element.text('objectHandlingBackup').toLowerCase();
  // A handling that MDL lacks is written as it is named, so that the check refuses it.
  const verb = handling === 'Custom' ? 'find' : handling.toLowerCase();
  const head = isImport ? `${verb} ${target}${verb === 'find' ? ` or ${backup}` : ''}` : target;
  const path = outer
    ? ` ${isImport ? '=' : 'as'} ${pathSteps(element, outer, hasStructure).join('/') || '$value'}`
    : '';
  const lines = mappedIn(element.parts('children')).map((one) =>
    isValue(one) ? valueLine(one, element, isImport) : objectLine(one, element, style),
  );
  return `${head}${path} {\n${lines.join(',\n')}\n}`;
}

const STRUCTURE = 'its JSON structure';

/** A mapping of a message definition becomes one without a structure, since its elements say all that is needed. */
export function mappingText(unit: Unit): ElementText {
  const { type, name, root } = unit;
  const isImport = type === IMPORT_MAPPING;
  const kind = isImport ? 'import mapping' : 'export mapping';
  const structure = root.text('jsonStructure');
  const isOfMessage = Boolean(root.text('messageDefinition') || root.text('messageDefinition2'));
  const schema = root.text('xmlSchema') || root.text('wsdlFile');
  // The report of what does not run names it, so its elements are not needed.
  if (schema) return fixedText(kind, name, `${documentHead(kind, unit)} with xml schema ${schema} { };`);
  const [element, other] = mappedIn(root.parts('elements'));
  if (!element || other || isValue(element)) {
    const write: ElementText['write'] = (_, note) => {
      note('MDL has no form for a mapping without exactly one root object, so it is left out.');
      return [];
    };
    return { kind, name, write };
  }
  const write: ElementText['write'] = (refused) => {
    const hasStructure = structure !== '' && !refused.has(STRUCTURE);
    const start = pathSteps(element, undefined, hasStructure || isOfMessage).join('/');
    const parameter = root.part('parameterType').text('entity');
    const clauses = [
      documentHead(kind, unit),
      hasStructure && `with json structure ${structure}`,
      start && `root ${start}`,
      parameter && `parameter ${parameter}`,
      root.text('nullValueOption') === 'SendAsNil' && 'null values SendAsNil',
      `{\n${objectLine(element, undefined, { isImport, hasStructure })}\n};`,
    ];
    return [{ text: clauses.filter(Boolean).join(' '), pieces: hasStructure ? [STRUCTURE] : [] }];
  };
  return { kind, name, write };
}
