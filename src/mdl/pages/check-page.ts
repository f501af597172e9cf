import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import { Problem } from '../problems.js';
import { itemsOf, stringOf, tokensOf } from '../syntax/passage.js';
import { plainValue } from './find-widgets.js';
import { type Holder, propertyOf, type Widget } from './tree.js';

const BUTTON_STYLES = ['Default', 'Primary', 'Success', 'Warning', 'Danger', 'Info', 'Inverse'];

/** A rule returns the widget's error, if any. Each error is something that Mendix refuses to build. */
type Rule = (widget: Widget, inControlBar: boolean) => string | false | undefined;

const unknownButtonStyle: Rule = (widget) => {
  const style = plainValue(propertyOf(widget, 'ButtonStyle'));
  if (style === undefined || BUTTON_STYLES.some((known) => sameName(known, style))) return undefined;
  return `has the unknown button style ${style}. The styles are ${BUTTON_STYLES.join(', ')}.${didYouMean(style, BUTTON_STYLES)}`;
};

const styledText: Rule = (widget) =>
  widget.kind === 'dynamictext' &&
  Boolean(stringOf(propertyOf(widget, 'Style'))) &&
  'cannot have an inline Style. Put it in a container, and style that.';

const orphanPlaceholder: Rule = (widget) => {
  if (widget.kind !== 'dynamictext') return undefined;
  const bound = itemsOf(propertyOf(widget, 'ContentParams')).length || Number(Boolean(propertyOf(widget, 'Attribute')));
  const placeholders = stringOf(propertyOf(widget, 'Content'))?.match(/\{\d+\}/g);
  const orphan = placeholders?.find((one) => Number(one.slice(1, -1)) > bound);
  return (
    orphan && `has the placeholder ${orphan} with no parameter bound to it. Give it ContentParams or an Attribute.`
  );
};

const databaseView: Rule = (widget) => {
  const source = widget.kind === 'dataview' ? propertyOf(widget, 'DataSource') : undefined;
  return (
    source !== undefined &&
    tokensOf(source)[0]?.key === 'database' &&
    'cannot use a database data source: a data view shows one object. Use a parameter, a microflow or a list widget.'
  );
};

const sourceByName: Rule = ({ properties }) => {
  const named = properties.find(({ key, value }) => /.datasource$/i.test(key.text) && tokensOf(value)[1]?.key === '.');
  return (
    named &&
    `gives the data source ${named.key.text} by name, which Mendix would not keep. Write "DataSource: database ${named.value.text}".`
  );
};

const rowInControlBar: Rule = (widget, inControlBar) => {
  const action = inControlBar ? propertyOf(widget, 'Action') : undefined;
  return (
    action !== undefined &&
    tokensOf(action).some(({ kind, text }) => kind === 'variable' && sameName(text, '$currentObject')) &&
    'passes $currentObject from a control bar, which has no current row. Move it into a column, or pass a parameter.'
  );
};

const RULES = [unknownButtonStyle, styledText, orphanPlaceholder, databaseView, sourceByName, rowInControlBar];

export function checkWidgets({ children }: Holder, inControlBar = false): Problem[] {
  return children.flatMap((widget) => {
    const subject = `The ${widget.kind}${widget.name ? ` ${widget.name.text}` : ''}`;
    const faults = RULES.flatMap((rule) => rule(widget, inControlBar) || []);
    // If an `alter page` set a property on a stored widget, report the error there.
    const at =
      [widget, ...widget.properties.map(({ key }) => key)].find((one) => !one.at.source.stored)?.at ?? widget.at;
    const bindsRow = widget.kind === 'dataview' || widget.kind === 'listview';
    return [
      ...faults.map((fault) => new Problem('invalid-page', at, `${subject} ${fault}`)),
      ...checkWidgets(widget, widget.kind === 'controlbar' || (inControlBar && !bindsRow)),
    ];
  });
}
