// An entity's list, and its form as a page and as a pop-up.

import { type AssociationMember, isBuiltIn, isOneToOne } from '../../model/domain.js';
import { bareName, type Entity } from '../../model/elements.js';
import { printString } from '../../print/print-xpath.js';
import { actionButtons } from './action-pages.js';
import { entityCaption, inLowerCase, memberCaption } from './captions.js';
import { gridParts, inputsOf, specialInputs, stepOf } from './fields.js';
import { isPartOf, labelOf, listRoles, readersOf } from './members.js';
import { identifierOf, type Site, variableNames } from './site.js';
import { button, type DefaultPage, description, FULL_PAGE, labelled, list, POPUP, widget } from './text.js';
import { workflowStanding } from './workflow-pages.js';

const IS_NEW = 'isNew($currentObject)';
const IS_STORED = `not(${IS_NEW})`;

export const listPageName = (site: Site, { name }: Entity): string => site.pageName(name.text, '_Overview');
const formName = (site: Site, { name }: Entity): string => site.pageName(name.text, '_Edit');
const popupName = (site: Site, { name }: Entity): string => site.pageName(name.text, '_Popup');

const nounOf = (entity: Entity): string => inLowerCase(entityCaption(entity));

const deletion = (entity: Entity, then = ''): string =>
  `delete${then} with (Confirmation: ${printString(`Delete this ${nounOf(entity)}?`)})`;

function listPage(site: Site, entity: Entity): DefaultPage {
  const { domain } = site;
  const opens = `show page ${formName(site, entity)}`;
  return {
    name: listPageName(site, entity),
    roles: listRoles(domain, entity),
    properties: { Title: printString(site.caption(entity)), Layout: FULL_PAGE, Url: printString(site.address(entity)) },
    widgets() {
      const { source, columns } = gridParts(domain, entity);
      const create = `create object ${entity.name.text} then ${opens}`;
      const add = entity.oql ? [] : [button('newButton', `New ${nounOf(entity)}`, create, { ButtonStyle: 'Primary' })];
      return [
        widget('container headingBar', { Class: "'heading-bar'" }, ['title pageTitle', ...add]),
        ...description(isBuiltIn(entity) ? undefined : entity.documentation),
        widget('datagrid recordGrid', { DataSource: source, OnClick: entity.oql ? undefined : opens }, columns),
      ];
    },
  };
}

/** The associations by which records with pages refer to the entity, with its own parts first. */
const relatedTo = (site: Site, entity: Entity): AssociationMember[] =>
  site.domain
    .incoming(entity)
    .filter((member) => !isBuiltIn(member) && site.has(member.declaredIn))
    .sort((a, b) => Number(isPartOf(b)) - Number(isPartOf(a)));

/** Its records open in a pop-up, so that the edits of the form stay. */
function relatedList(site: Site, entity: Entity, via: AssociationMember): string[] {
  const { domain } = site;
  const [holder, roles] = [via.declaredIn, readersOf(domain, via)];
  if (roles.length === 0) return [];
  const [name, opens] = [identifierOf(via.definition.name.text), `show page ${popupName(site, holder)}`];
  const { source, columns } = gridParts(domain, holder, via);
  const isOnlyOne = relatedTo(site, entity).filter(({ declaredIn }) => declaredIn === holder).length === 1;
  // Between records of one entity, the path would lead forwards.
  const isOwn = domain.members(entity).includes(via);
  const caption = site.caption(holder) + (isOnlyOne && !isOwn ? '' : ` with this ${inLowerCase(memberCaption(via))}`);
  const create = `create object $currentObject/${stepOf(via)}/${holder.name.text} then ${opens}`;
  const add = isOwn || isOneToOne(via) ? [] : [button(`${name}Add`, `Add ${nounOf(holder)}`, create)];
  const remove = widget('column', { Caption: "''", ColumnWidth: 'autoFit', Hidable: 'no' }, [
    button(`${name}Remove`, 'Remove', deletion(holder), { Class: "'btn-sm'" }),
  ]);
  return [
    widget(`container ${name}Section`, { Class: "'related-list'", Visible: IS_STORED, VisibleTo: list(roles) }, [
      widget(`container ${name}Bar`, { Class: "'heading-bar'" }, [
        widget(`dynamictext ${name}Heading`, { Content: printString(caption), RenderMode: 'H2' }),
        ...add,
      ]),
      widget(`datagrid ${name}Grid`, { DataSource: source, PageSize: 10, OnClick: opens }, [
        ...columns,
        ...(isPartOf(via) ? [remove] : []),
      ]),
    ]),
  ];
}

/** A new record that has parts stays open when it is saved, so that they can be added. */
function saveButtons(site: Site, entity: Entity): string[] {
  const save = (name: string, action: string, Visible?: string): string =>
    button(name, 'Save', action, { ButtonStyle: 'Primary', Visible });
  return relatedTo(site, entity).some(isPartOf)
    ? [save('createButton', 'save changes', IS_NEW), save('saveButton', 'save changes close page', IS_STORED)]
    : [save('saveButton', 'save changes close page')];
}

function formWidgets(site: Site, entity: Entity, variable: string, isPopup: boolean): string[] {
  const actions = actionButtons(site, entity);
  const { domain } = site;
  const special = domain.family(entity).filter((type) => site.has(type));
  const inputs = [...inputsOf(domain, entity), ...specialInputs(domain, entity, special)];
  const fields = widget('container fieldList', { Class: "'field-grid'" }, inputs);
  const buttons = widget('container buttonBar', { Class: "'mx-dataview-controls'" }, [
    ...saveButtons(site, entity),
    button('cancelButton', 'Cancel', 'cancel changes close page'),
    ...(actions.length > 0
      ? [widget('container actionBar', { Class: "'action-bar'", Visible: IS_STORED }, actions)]
      : []),
    button('deleteButton', 'Delete', deletion(entity, ' close page'), { Class: "'delete-button'", Visible: IS_STORED }),
  ]);
  const properties = {
    DataSource: variable,
    FormOrientation: 'Vertical',
    ReadOnlyStyle: 'Text',
    EmptyMessage: printString(`This ${nounOf(entity)} no longer exists, or you may not see it.`),
  };
  return [
    ...(isPopup ? [] : ['title pageTitle']),
    widget('dataview recordForm', properties, [
      widget('container formBox', { Class: isPopup ? undefined : "'card'" }, [fields, buttons]),
      ...(isPopup ? [] : workflowStanding(site, entity)),
      ...relatedTo(site, entity).flatMap((via) => relatedList(site, entity, via)),
    ]),
  ];
}

function formPage(site: Site, entity: Entity, isPopup: boolean): DefaultPage {
  const [name] = variableNames([bareName(entity.name.text)]);
  const [variable, noun] = [`$${name}`, printString(entityCaption(entity))];
  const kind = `if ${variable} != empty and isNew(${variable}) then ${printString(`New ${nounOf(entity)}`)} else ${noun}`;
  const label = labelOf(site.domain, entity).map((member) => `${variable}/${stepOf(member)}`);
  return {
    name: isPopup ? popupName(site, entity) : formName(site, entity),
    roles: listRoles(site.domain, entity),
    properties: {
      ...labelled('Title', [kind, ...label]),
      Layout: isPopup ? POPUP : FULL_PAGE,
      Url: isPopup ? undefined : printString(`${site.formAddress(entity)}/{${name}/Id}`),
      Params: `(${variable}: ${entity.name.text})`,
    },
    widgets: () => formWidgets(site, entity, variable, isPopup),
  };
}

export function entityPages(site: Site, entity: Entity): DefaultPage[] {
  if (entity.oql) return [listPage(site, entity)];
  const isRelated = site.domain
    .ownMembers(entity)
    .some((one) => one.kind !== 'attribute' && !isBuiltIn(one) && !one.system);
  const popups = isRelated ? [formPage(site, entity, true)] : [];
  return [listPage(site, entity), formPage(site, entity, false), ...popups];
}
