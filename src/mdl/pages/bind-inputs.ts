import type { BoundExpression, ValueType, Variable } from '../microflow/bound.js';
import {
  BOOLEAN,
  DECIMAL,
  describeType,
  EMPTY,
  entityOf,
  INTEGER,
  isNumeric,
  literal,
  STRING,
} from '../microflow/types.js';
import { read } from '../microflow/variables.js';
import { FILE_ENTITY, hasType } from '../model/domain.js';
import { Problem } from '../problems.js';
import { readAction } from './bind-action.js';
import { readOptions, withCaptions } from './bind-options.js';
import { readItems } from './bind-source.js';
import { readFormat, readTemplate } from './bind-template.js';
import { asAttribute, asReference, bindPath, readEditable, readReadOnlyStyle } from './bind-values.js';
import type { InputBase, InputTarget, WidgetBody } from './bound.js';
import type { PageContext } from './context.js';
import { CURRENT_OBJECT } from './parse-values.js';
import type { Keys } from './properties.js';
import type { BindWidget, WidgetBinders, WidgetReader } from './widget-reader.js';

const ATTRIBUTE = ['Attribute', 'Attr', 'Binds', 'stringAttribute'];
const MEGABYTE = 1024 * 1024;

function readValidation(widget: WidgetReader, type: ValueType): Pick<InputBase, 'validation' | 'isRequired'> {
  const { context } = widget;
  const value = context.variables.allocate('value', type);
  const isRequired = widget.boolean('Required') ?? false;
  return context.inside({}, () => {
    context.variables.show(value);
    const stated = widget.strictExpression('Validation', BOOLEAN);
    const message = readTemplate(widget, 'ValidationMessage') ?? [
      stated ? 'This value is not valid.' : 'This field is required.',
    ];
    const holds = stated ?? (isRequired ? hasValue(value) : undefined);
    return { isRequired, validation: holds && { value, holds, message } };
  });
}

/** Text that is only spaces is no value. */
function hasValue(variable: Variable): BoundExpression {
  const [value, { kind }] = [read(variable), variable.type];
  const differs = (left: BoundExpression, right: BoundExpression): BoundExpression => ({
    kind: 'binary',
    operator: '!=',
    left,
    right,
    type: BOOLEAN,
  });
  if (kind !== 'String' && kind !== 'list') return differs(value, literal(EMPTY, null));
  const content: BoundExpression =
    kind === 'list' ? value : { kind: 'function', name: 'trim', arguments: [value], type: STRING };
  return differs({ kind: 'function', name: 'length', arguments: [content], type: INTEGER }, literal(INTEGER, '0'));
}

function readInput(widget: WidgetReader, type: ValueType): InputBase {
  const label = readTemplate(widget, 'Label');
  return {
    label: widget.boolean('ShowLabel') === false ? undefined : label,
    labelWidth: widget.number('LabelWidth', 0, 12) ?? widget.context.scope.labelWidth,
    placeholder: readTemplate(widget, ['Placeholder', 'emptyOptionText']),
    editable: readEditable(widget),
    readOnlyStyle: readReadOnlyStyle(widget),
    ...readValidation(widget, type),
    onChange: readAction(widget, ['OnChange', 'onChangeEvent', 'onChangeAction', 'action']),
  };
}

function readValue(widget: WidgetReader, keys: Keys): BoundExpression {
  const value = widget.strict(keys, (cursor) => bindPath(widget.context, cursor));
  if (value) return value;
  throw widget.lacks('Attribute');
}

function asPageVariable(
  context: PageContext,
  value: BoundExpression,
): (InputTarget & { kind: 'variable' }) | undefined {
  const found = context.pageVariables.find(({ variable }) => value.kind === 'variable' && value.slot === variable.slot);
  return found && { kind: 'variable', variable: found.variable, value };
}

function targetOf({ context, subject }: WidgetReader, value: BoundExpression): InputTarget {
  const attribute = asAttribute(value);
  if (attribute && !hasType(attribute.member, 'Binary')) return { kind: 'attribute', ...attribute };
  const variable = asPageVariable(context, value);
  if (variable && !('entity' in value.type)) return variable;
  const message = `${subject.text.replace('the', 'The')} cannot edit ${describeType(value.type)} that is no attribute or page variable.`;
  throw new Problem('invalid-expression', subject.at, message);
}

const textInput = (widget: WidgetReader, target: InputTarget, lines?: number): WidgetBody => {
  const type = target.kind === 'attribute' ? target.member.definition.type : undefined;
  const whileTyping = widget.choice('SubmitBehaviour', { OnEndEditing: false, WhileEditing: true });
  const delay = widget.number('SubmitOnInputDelay') ?? 300;
  const statedLines = widget.number(['Lines', 'NumberOfLines'], 1, 100);
  return {
    kind: 'text-input',
    target,
    format: readFormat(widget),
    isPassword: (widget.boolean(['Password', 'IsPassword']) ?? false) || type?.name === 'HashedString',
    lines: lines && (statedLines ?? lines),
    maxLength: widget.number('MaxLength') || (type?.name === 'String' && type.length) || undefined,
    sendsAfterMs: whileTyping ? delay : undefined,
    onEnterKey: readAction(widget, ['OnEnterKey', 'OnEnterKeyPress']),
    ...readInput(widget, target.value.type),
  };
};

/** The input that suits the target's type. */
function usualInput(widget: WidgetReader, target: InputTarget, lines?: number): WidgetBody {
  const { type } = target.value;
  if (type.kind === 'Boolean') return { kind: 'check-input', target, shape: 'box', ...readInput(widget, type) };
  if (type.kind === 'enumeration') return { kind: 'choice-input', target, shape: 'combo', ...readInput(widget, type) };
  if (type.kind !== 'DateTime') return textInput(widget, target, lines);
  return { kind: 'date-input', target, format: readFormat(widget), ...readInput(widget, type) };
}

const USUAL_WIDGETS: Readonly<Record<string, string>> = {
  'check-input': 'checkbox',
  'choice-input': 'combobox',
  'date-input': 'datepicker',
  'text-input': 'textbox',
};

/** Mendix refuses an input of the wrong kind. It is plain what was meant, so the page shows that. */
function expect(widget: WidgetReader, kind: string, target: InputTarget, lines?: number): WidgetBody {
  const input = usualInput(widget, target, lines);
  if (input.kind !== kind) {
    const { text, at } = widget.subject;
    const message = `Mendix does not let ${text} edit ${describeType(target.value.type)}. It shows as a ${USUAL_WIDGETS[input.kind]}.`;
    widget.context.warnForMendix(at, message, 'invalid-page');
  }
  return input;
}

export const plainInput =
  (kind: string, lines?: number): BindWidget =>
  (widget) =>
    expect(widget, kind, targetOf(widget, readValue(widget, ATTRIBUTE)), lines);

/** A combo box that stores a plain value: one from its own list, or an attribute of the chosen object. */
function valueChoice(widget: WidgetReader, isListed: boolean): WidgetBody {
  const target = targetOf(
    widget,
    readValue(widget, [isListed ? 'staticAttribute' : 'databaseAttributeString', ...ATTRIBUTE]),
  );
  const { type } = target.value;
  const input = { kind: 'choice-input', target, shape: 'combo', ...readInput(widget, type) } as const;
  const listed = widget.parts('optionsSourceStaticDataSource', 'option');
  if (isListed) {
    const values = listed.map((option) => {
      const value = option.strictExpression(['Value', 'staticDataSourceValue'], type);
      if (!value) throw option.lacks('Value');
      return {
        value,
        caption: readTemplate(option, ['Caption', 'staticDataSourceCaption']) ?? [{ value, format: {} }],
      };
    });
    return { ...input, values };
  }
  const items = readItems(widget, 'option', 'list', ['optionsSourceDatabaseDataSource', 'DataSource']);
  const keys = ['ValueAttribute', 'optionsSourceDatabaseValueAttribute'];
  const value = widget.context.withObject(items.item, () => widget.strictExpression(keys, type));
  if (!value) throw widget.lacks('ValueAttribute');
  return { ...input, values: { ...withCaptions(widget, items, 'optionsSourceDatabase'), value } };
}

const choice =
  (shape: 'combo' | 'select' | 'radio'): BindWidget =>
  (widget) => {
    const source = widget.string('source')?.toLowerCase();
    if (source === 'static' || source === 'database') return valueChoice(widget, source === 'static');
    const value = readValue(widget, [
      'Association',
      'attributeAssociation',
      ...ATTRIBUTE,
      'attributeEnumeration',
      'attributeBoolean',
    ]);
    const [reference, entity] = [asReference(value) ?? asPageVariable(widget.context, value), entityOf(value.type)];
    if (reference && entity) {
      const options = readOptions(widget, entity);
      return { kind: 'reference-input', reference, options, shape, ...readInput(widget, value.type) };
    }
    const target = targetOf(widget, value);
    if (value.type.kind !== 'enumeration' && value.type.kind !== 'Boolean')
      return expect(widget, 'choice-input', target);
    return { kind: 'choice-input', target, shape, ...readInput(widget, value.type) };
  };

function binaryTarget({ subject }: WidgetReader, value: BoundExpression): InputTarget {
  const attribute = asAttribute(value);
  if (attribute && hasType(attribute.member, 'Binary')) return { kind: 'attribute', ...attribute };
  throw new Problem('invalid-expression', subject.at, `The Attribute of ${subject.text} must be a Binary attribute.`);
}

const fileInput =
  (isImage: boolean): BindWidget =>
  (widget) => {
    const { context, subject } = widget;
    const object = context.read({ text: CURRENT_OBJECT, at: subject.at });
    const [entity, needed] = [entityOf(object.type), isImage ? 'System.Image' : FILE_ENTITY];
    const target = widget.strict('Attribute', (cursor) => binaryTarget(widget, bindPath(context, cursor)));
    if (!target && (!entity || !context.domain.isA(entity, needed))) {
      const message = `${subject.text.replace('the', 'The')} needs an object of ${needed}, but is in ${describeType(object.type)}.`;
      throw new Problem('invalid-expression', subject.at, message);
    }
    return {
      kind: 'file-input',
      object,
      target,
      isImage,
      allows: widget.choice('Type', { Both: 'both', Upload: 'upload', Download: 'download' }) ?? 'both',
      maxBytes: (widget.number('MaxFileSize', 1) ?? 5) * MEGABYTE,
      extensions: widget.string('AllowedExtensions')?.toLowerCase().match(/\w+/g) ?? undefined,
      showsInBrowser: widget.boolean('ShowFileInBrowser') ?? false,
      ...readInput(widget, object.type),
    };
  };

/** A slider's or a progress bar's bound, which is a number, an attribute or an expression. */
export const readNumber = (widget: WidgetReader, keys: Keys, byDefault: number): BoundExpression =>
  widget.expression(keys, DECIMAL) ?? literal(DECIMAL, String(byDefault));

function rangeInput(widget: WidgetReader, shape: 'slider' | 'stars', key: string): WidgetBody {
  const target = targetOf(widget, readValue(widget, [key, ...ATTRIBUTE]));
  if (!isNumeric(target.value.type)) return expect(widget, 'range-input', target);
  return {
    kind: 'range-input',
    target,
    shape,
    min: readNumber(widget, ['expressionMinimumValue', 'minAttribute', 'staticMinimumValue'], 0),
    max: readNumber(
      widget,
      ['expressionMaximumValue', 'maxAttribute', 'staticMaximumValue', 'maximumStars'],
      shape === 'stars' ? 5 : 100,
    ),
    step: readNumber(widget, ['stepSizeExpression', 'stepAttribute', 'stepValue'], 1),
    ...readInput(widget, target.value.type),
  };
}

export const INPUTS: WidgetBinders = {
  textbox: plainInput('text-input'),
  textarea: plainInput('text-input', 5),
  checkbox: plainInput('check-input'),
  datepicker: plainInput('date-input'),
  combobox: choice('combo'),
  dropdown: choice('select'),
  referenceselector: choice('select'),
  radiobuttons: choice('radio'),
  filemanager: fileInput(false),
  imageuploader: fileInput(true),
};

export const PLUGGABLE_INPUTS: WidgetBinders = {
  switch: (widget) => {
    const input = expect(
      widget,
      'check-input',
      targetOf(widget, readValue(widget, ['booleanAttribute', ...ATTRIBUTE])),
    );
    return input.kind === 'check-input' ? { ...input, shape: 'switch' } : input;
  },
  slider: (widget) => rangeInput(widget, 'slider', 'valueAttribute'),
  starrating: (widget) => rangeInput(widget, 'stars', 'rateAttribute'),
};
