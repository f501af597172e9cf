import { isElement, Reference, Refusal, valueAt } from './model.js';
import { WORKFLOW_CONSTRUCTORS } from './workflows.js';

export const text = (words = '') => ({
  $Type: 'Texts$Text',
  translations: [{ $Type: 'Texts$Translation', languageCode: 'en_US', text: words }],
});

const dataType = (project, name, entity, enumeration) => ({
  $Type: `DataTypes$${name}Type`,
  ...(entity && { entity: project.resolve(entity, 'DomainModels$Entity') }),
  ...(enumeration && { enumeration: project.resolve(enumeration, 'Enumerations$Enumeration') }),
});

const byId = (root, reference) => new Reference(valueAt(root, /^\$id\((.*)\)$/.exec(reference)[1]));

export const REFERENCES = [
  'entity',
  'attribute',
  'association',
  'microflow',
  'nanoflow',
  'javaScriptAction',
  'parameter',
  'page',
  'workflow',
  'activity',
  'boundaryEvent',
];

/** Turns what is written into what is stored. A property that a constructor does not know is dropped without a word. */
export class Constructors {
  constructor(project, skeletons) {
    this.project = project;
    this.skeletons = skeletons;
  }

  make(value, root) {
    if (Array.isArray(value)) return value.map((item) => this.make(item, root));
    if (!isElement(value)) return value;
    if ('$ID' in value) throw new Refusal('$ID must not be sent');
    const kind = value.$Type.split('$')[1];
    const isObject = /^Microflows\$(\w+Event|\w+Activity|Exclusive\w+|MicroflowParameterObject)$/.test(value.$Type);
    return {
      $Type: value.$Type,
      ...(isObject ? this.flowObject(value) : (this[kind] ?? this.plain).call(this, value, root)),
    };
  }

  plain(value) {
    const entries = Object.entries(value).map(([key, one]) => {
      const isReference = REFERENCES.includes(key) && typeof one === 'string';
      return [key, isReference ? this.project.resolve(one, key) : this.make(one)];
    });
    return Object.fromEntries(entries);
  }

  Entity({ name, location, generalization, attributes = [] }) {
    return {
      name,
      location,
      documentation: '',
      generalization: generalization
        ? {
            $Type: 'DomainModels$Generalization',
            generalization: this.project.resolve(generalization, 'DomainModels$Entity'),
          }
        : { $Type: 'DomainModels$NoGeneralization', persistable: true },
      attributes: attributes.map((one) => this.make({ ...one, $Type: 'DomainModels$Attribute' })),
      validationRules: [],
      accessRules: [],
      indexes: [],
      eventHandlers: [],
      source: null,
    };
  }

  Attribute({ name, type = 'String', enumerationName }) {
    return {
      name,
      documentation: '',
      type: {
        $Type: `DomainModels$${type}AttributeType`,
        ...(type === 'String' && { length: 200 }),
        ...(type === 'DateTime' && { localizeDate: true }),
        ...(type === 'Enumeration' && {
          enumeration: this.project.resolve(enumerationName, 'Enumerations$Enumeration'),
        }),
      },
      value: { $Type: 'DomainModels$StoredValue', defaultValue: type === 'Boolean' ? 'false' : '' },
    };
  }

  Text(value) {
    return text(value.text);
  }

  AccessRule(rule) {
    const moduleRoles = rule.moduleRoles.map((role) => this.project.resolve(role, 'Security$ModuleRole'));
    return { xPathConstraint: '', ...this.plain(rule), moduleRoles };
  }

  Association({ name, parentEntity, childEntity, multiplicity }, root) {
    return {
      name,
      documentation: '',
      parent: byId(root, parentEntity),
      child: byId(root, childEntity),
      type: multiplicity === 'many_to_many' ? 'ReferenceSet' : 'Reference',
      owner: multiplicity === 'one_to_one' ? 'Both' : 'Default',
      storageFormat: 'Column',
      deleteBehavior: {
        $Type: 'DomainModels$AssociationDeleteBehavior',
        childDeleteBehavior: 'DeleteMeButKeepReferences',
      },
    };
  }

  Enumeration({ name, values }) {
    return {
      name,
      documentation: '',
      values: values.map((one) => this.make({ ...one, $Type: 'Enumerations$EnumerationValue' })),
    };
  }

  EnumerationValue({ name, caption }) {
    return { name, caption: text(caption) };
  }

  Constant({ name, type, defaultValue, exposedToClient }) {
    if (!['String', 'Integer', 'Decimal', 'Boolean', 'DateTime'].includes(type))
      throw new Refusal('{"/type":"Invalid value."}');
    return { name, documentation: '', type: dataType(this.project, type), defaultValue, exposedToClient };
  }

  Microflow({ name, parameters = [], objects, flows, returnType, returnTypeEntity, returnTypeEnumeration }) {
    if (this.skeletons !== (typeof returnType === 'string')) throw new Refusal('{"/returnType":"Unexpected form."}');
    if (this.skeletons && !flows.every(isElement))
      throw new Refusal('{"/flows/0/$Type":"Expected an element with $Type property."}');
    const returned = this.skeletons
      ? { type: returnType, entity: returnTypeEntity, enumeration: returnTypeEnumeration }
      : returnType;
    const made = this.make(objects);
    const asWritten = (list) => ({
      objects: list.map((one) => Object.assign(Object.create(one), asWritten(one.objectCollection?.objects ?? []))),
    });
    const end = (reference) => new Reference(Object.getPrototypeOf(byId(asWritten(made), reference).target));
    return {
      name,
      documentation: '',
      excluded: false,
      applyEntityAccess: false,
      returnVariableName: '',
      allowedModuleRoles: [],
      microflowReturnType: dataType(this.project, returned.type, returned.entity, returned.enumeration),
      objectCollection: {
        $Type: 'Microflows$MicroflowObjectCollection',
        objects: [...this.make(this.skeletons ? parameters : []), ...made],
      },
      flows: flows.map((flow) => this.flow(flow, end)),
    };
  }

  SequenceFlow(flow, root) {
    return this.flow(flow, (reference) => byId(root, reference));
  }

  flow({ originId, destinationId, caseValue }, end) {
    const outcome = caseValue
      ? { $Type: 'Microflows$EnumerationCase', value: caseValue.enumerationCase }
      : { $Type: 'Microflows$NoCase' };
    return {
      $Type: 'Microflows$SequenceFlow',
      origin: end(originId),
      destination: end(destinationId),
      caseValues: [outcome],
      isErrorHandler: false,
    };
  }

  flowObject(written) {
    const { $Type, x, y, objects = [] } = written;
    const {
      action,
      returnValue = '',
      expressionSplitCondition,
      iterableListSource: list,
      whileLoopSource,
    } = this.skeletons ? {} : written;
    const place = { relativeMiddlePoint: this.skeletons ? { x, y } : written.relativeMiddlePoint };
    switch ($Type.split('$')[1]) {
      case 'MicroflowParameterObject':
        return {
          ...place,
          name: written.name,
          variableType: dataType(this.project, written.type, written.entity, written.enumeration),
        };
      case 'EndEvent':
        return { ...place, returnValue };
      case 'ActionActivity':
        return { ...place, action: action ? this.make(action) : null, autoGenerateCaption: true };
      case 'ExclusiveSplit':
        return {
          ...place,
          splitCondition: { $Type: 'Microflows$ExpressionSplitCondition', expression: expressionSplitCondition ?? '' },
        };
      case 'LoopedActivity': {
        const loopSource =
          whileLoopSource || written.loopType === 'While'
            ? { $Type: 'Microflows$WhileLoopCondition', whileExpression: whileLoopSource?.condition ?? '' }
            : {
                $Type: 'Microflows$IterableList',
                listVariableName: list?.listVariableName ?? '',
                variableName: list?.iteratorVariableName ?? '',
              };
        return {
          ...place,
          loopSource,
          objectCollection: { $Type: 'Microflows$MicroflowObjectCollection', objects: this.make(objects) },
        };
      }
      default:
        return place;
    }
  }

  CreateVariableAction(action) {
    return { ...action, variableType: dataType(this.project, action.variableType) };
  }

  RetrieveAction({ outputVariableName, byDatabaseQuery: query, byAssociation }) {
    const retrieveSource = query
      ? {
          $Type: 'Microflows$DatabaseRetrieveSource',
          entity: query.entity,
          xPathConstraint: query.xPathConstraint ?? '',
          range: { $Type: 'Microflows$ConstantRange', singleObject: query.takeOnlyFirst ?? false },
        }
      : { $Type: 'Microflows$AssociationRetrieveSource', ...byAssociation };
    return { outputVariableName, retrieveSource: this.make(retrieveSource) };
  }

  AggregateListAction({ inputVariableName, outputVariableName, attribute = null, expression = '', ...rest }) {
    return {
      inputListVariableName: inputVariableName,
      outputVariableName,
      aggregateFunction: rest.function,
      attribute,
      expression,
      useExpression: expression !== '',
    };
  }

  StringTemplate(template) {
    return {
      text: template.text,
      arguments: (template.arguments ?? []).map((expression) => ({ $Type: 'Microflows$TemplateArgument', expression })),
    };
  }

  TextTemplate(template) {
    return { ...this.StringTemplate(template), text: text(template.text) };
  }

  ShowMessageAction({ type, template }) {
    return { type, blocking: true, template: this.make({ ...template, $Type: 'Microflows$TextTemplate' }) };
  }

  JsonStructure({ name, jsonSnippet }) {
    return { name, documentation: '', jsonSnippet };
  }

  MenuItem({ caption, action, items = [] }) {
    if (action?.microflow) throw new Refusal('{"/action/microflowSettings":"Expected an object."}');
    return { caption: text(caption), icon: null, action: this.make(action), items: this.make(items) };
  }

  HomePage(home) {
    return { page: null, microflow: null, ...this.plain(home) };
  }
}

Object.assign(Constructors.prototype, WORKFLOW_CONSTRUCTORS);
