import { text } from './constructors.js';
import { Refusal } from './model.js';

/** The pluggable widgets that the project has besides Mendix's own, with the properties of their schemas. */
export const WIDGET_SCHEMAS = {
  'acme.Gauge': {
    value: { type: '$element', properties: { attribute: { type: '$reference' } } },
    max: { type: 'integer' },
    shown: { type: 'string' },
    'ct:caption': { type: 'string' },
    onClick: { type: '$abstractElement' },
    legend: { type: 'array' },
    bands: {
      type: 'array',
      items: { type: '$object', properties: { 'ct:label': { type: 'string' }, upTo: { type: 'integer' } } },
    },
  },
};

const isFilter = ({ widgetId }) => /Filter$/.test(widgetId);
const vanishes = (widget) =>
  isFilter(widget) && widget.object.attrChoice === 'auto' && widget.object.attributes?.length;

/** Drops what the widget's schema lacks, or another of its properties rules out. */
function pruned({ widgetId, object }) {
  const keeps = (key) => {
    if (key === 'ct:imageUrl') return object.datasource === 'imageUrl';
    if (key === 'attributeEnumeration') return object.optionsSourceType === 'enumeration';
    return !WIDGET_SCHEMAS[widgetId] || key in WIDGET_SCHEMAS[widgetId];
  };
  const kept = Object.entries(object).filter(([key]) => keeps(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, value?.microflow ? { $Type: value.$Type } : value]));
}

/** A page's `t:` and `ct:` keys take plain text, and read back expanded. */
export function expandPage(value, key = '') {
  if (typeof value === 'string' && key.startsWith('t:')) return text(value);
  if (typeof value === 'string' && key.startsWith('ct:'))
    return { $Type: 'Pages$ClientTemplate', 't:template': text(value), parameters: [] };
  if (Array.isArray(value)) {
    if (value.includes('...')) throw new Refusal('PROP_NOT_PRIMITIVE');
    return value.filter((item) => !vanishes(item)).map((item) => expandPage(item));
  }
  if (typeof value !== 'object' || value === null) return value;
  const written = value.widgetId ? { ...value, object: pruned(value) } : value;
  const expanded = Object.fromEntries(Object.entries(written).map(([inner, one]) => [inner, expandPage(one, inner)]));
  if (value.$Type !== 'Pages$MicroflowClientAction' || value.microflowSettings)
    return value.name ? { tabIndex: 0, ...expanded } : expanded;
  return { $Type: value.$Type, microflowSettings: { $Type: 'Pages$MicroflowSettings', microflow: value.microflow } };
}
