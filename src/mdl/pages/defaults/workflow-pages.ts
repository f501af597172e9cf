// The task inbox, the page of a task that names none, and what a record's form says of its workflows.

import { sameName } from '../../../common/text.js';
import { type Domain, FILE_ENTITY, isBuiltIn } from '../../model/domain.js';
import type { Entity } from '../../model/elements.js';
import { WORKFLOW_ENTITIES } from '../../model/workflow-entities.js';
import { printString } from '../../print/print-xpath.js';
import { bindWorkflow } from '../../workflows/bind-workflow.js';
import type { BoundWorkflow, WorkflowStepOf } from '../../workflows/bound.js';
import { stepsOfWorkflow } from '../../workflows/bound-steps.js';
import { entityCaption, inLowerCase, memberCaption } from './captions.js';
import { gridParts, inputsOf, specialInputs, stepOf } from './fields.js';
import { isAttribute, isPartOf, labelOf, readersOf, shownMembers } from './members.js';
import { identifierOf, type Site } from './site.js';
import { button, type DefaultPage, FULL_PAGE, joined, labelled, list, plainText, widget } from './text.js';
import { inboxPageName, taskPageName } from './workflow-names.js';

export const INBOX_CAPTION = 'My tasks';

const OPEN_TASK = 'open user task with (AssignOnOpen: false, OpenWhenAssigned: true)';
const WITH_TIME = 'format (DateFormat: DateTime)';
const IS_LATE = '$currentObject/DueDate != empty and $currentObject/DueDate < [%CurrentDateTime%]';
const STATE =
  "if $currentObject/State = System.WorkflowState.InProgress then 'In progress' else getCaption($currentObject/State)";
const VOTER_NAME = '$currentObject/System.WorkflowUserTaskOutcome_User/System.User/Name';
const VOTER = `if ${VOTER_NAME} = empty then 'Someone' else ${VOTER_NAME}`;
const EXISTS = '$currentObject != empty';

const workflowsOf = (domain: Domain): BoundWorkflow[] =>
  domain.hasWorkflows ? domain.model.all('workflow').map((element) => bindWorkflow(domain, element)) : [];

/** Without those that are a specialization of another. */
function contextEntities(domain: Domain): Entity[] {
  const all = [...new Set(workflowsOf(domain).flatMap(({ context }) => context ?? []))];
  return all.filter((one) => !all.some((other) => other !== one && domain.isA(one, other.name.text)));
}

/** A task can be for any user, so the inbox is for the module roles of all user roles but that of guests. */
export function inboxRoles({ model }: Domain): string[] {
  const guest = model.find('security', 'app')?.guestRole?.text ?? '';
  const held = model
    .all('user role')
    .flatMap(({ name, moduleRoles }) => (sameName(name.text, guest) ? [] : moduleRoles));
  return [...new Set(held.flatMap(({ text }) => model.find('module role', text)?.name.text ?? []))];
}

const heading = (name: string, caption: string): string =>
  widget(`dynamictext ${name}`, { Content: printString(caption), RenderMode: 'H2' });

const recordName = (domain: Domain, entity: Entity): string[] => [
  printString(entityCaption(entity)),
  ...labelOf(domain, entity).map((member) => `$currentObject/${stepOf(member)}`),
];

export function inboxGrid(domain: Domain, pageSize?: number): string {
  const about = contextEntities(domain).map((entity) => {
    const name = identifierOf(entity.name.text);
    return widget(`dataview ${name}About`, { DataSource: `context of $currentObject as ${entity.name.text}` }, [
      widget(`dynamictext ${name}Name`, { ...labelled('Content', recordName(domain, entity)), Visible: EXISTS }),
    ]);
  });
  const column = (name: string, Caption: string, more: object, children?: string[]): string =>
    widget(`column ${name}Column`, { Caption: printString(Caption), Hidable: 'no', ...more }, children);
  const taking = [
    button('takeButton', 'Take', 'take task', { Class: "'btn-sm'" }),
    button('releaseButton', 'Release', 'release task', { Class: "'btn-sm'" }),
  ];
  const hasTaskForOne = workflowsOf(domain)
    .flatMap(stepsOfWorkflow)
    .some((step) => step.kind === 'user-task' && !step.voting);
  const properties = { DataSource: 'my tasks sort by StartTime', PageSize: pageSize, OnClick: OPEN_TASK };
  return widget('datagrid taskGrid', properties, [
    column('task', 'Task', { Attribute: 'Name', WrapText: true }),
    column('about', 'About', { WrapText: true }, about),
    column('due', 'Due', { Attribute: 'DueDate', DynamicCellClass: `if ${IS_LATE} then 'text-danger' else ''` }),
    ...(hasTaskForOne ? [column('take', 'Actions', { ColumnWidth: 'autoFit' }, taking)] : []),
    widget('emptyplaceholder', {}, [widget('dynamictext noTasks', { Content: "'No task is waiting for you.'" })]),
  ]);
}

const fileInput = (name: string, label: string): string =>
  widget(`filemanager ${name}File`, { Label: printString(label), Type: 'Download', ShowFileInBrowser: true });

/** The files that the record refers to, and the files and parts that refer to it. They are only shown. */
function attachments(site: Site, entity: Entity): string[] {
  const { domain } = site;
  const referred = shownMembers(domain, entity).flatMap((member) => {
    if (isAttribute(member) || !domain.isA(member.target, FILE_ENTITY)) return [];
    const source = `$currentObject/${stepOf(member)}/${member.target.name.text}`;
    return { member, source, caption: memberCaption(member), holder: member.target, columns: undefined };
  });
  const referring = domain.incoming(entity).flatMap((member) => {
    const holder = member.declaredIn;
    const isFile = domain.isA(holder, FILE_ENTITY);
    if (isBuiltIn(member) || !site.has(holder) || !(isFile || isPartOf(member))) return [];
    const { source, columns } = gridParts(domain, holder, member);
    return { member, source, caption: site.caption(holder), holder, columns: isFile ? undefined : columns };
  });
  return [...referred, ...referring].flatMap(({ member, source, caption, holder, columns }) => {
    const [name, roles] = [identifierOf(member.definition.name.text), readersOf(domain, member)];
    if (roles.length === 0) return [];
    const properties = { DataSource: source, PageSize: 10 };
    return widget(`container ${name}Section`, { Class: "'related-list'", VisibleTo: list(roles) }, [
      heading(`${name}Heading`, caption),
      columns
        ? widget(`datagrid ${name}Grid`, properties, columns)
        : widget(`listview ${name}List`, properties, [fileInput(name, entityCaption(holder))]),
    ]);
  });
}

/** Only a grant lets a user read the votes of others. */
const votes = (): string =>
  widget(
    'listview voteList',
    {
      DataSource: `database ${WORKFLOW_ENTITIES.vote} where [System.WorkflowUserTaskOutcome_WorkflowUserTask = $currentObject] sort by Time`,
      Class: "'plain-list'",
    },
    [
      widget('dynamictext voteText', {
        Content: "'{1}: {2} ({3})'",
        ContentParams: `({1} = ${VOTER}, {2} = Outcome, {3} = Time ${WITH_TIME})`,
      }),
    ],
  );

const dueText = (name: string): string =>
  widget(`dynamictext ${name}`, {
    Content: "'Due {1}'",
    ContentParams: `({1} = DueDate ${WITH_TIME})`,
    RenderMode: 'Paragraph',
    Visible: '$currentObject/DueDate != empty',
  });

/** The buttons stand outside the data views, so that a click on a task that has ended still learns what became of it. */
function taskWidgets(site: Site, entity: Entity, step: WorkflowStepOf<'user-task'>): string[] {
  const { domain } = site;
  const special = domain.family(entity).filter((type) => site.has(type));
  const form = {
    DataSource: '$Context',
    FormOrientation: 'Vertical',
    ReadOnlyStyle: 'Text',
    EmptyMessage: printString(`This ${inLowerCase(entityCaption(entity))} no longer exists, or you may not see it.`),
  };
  const outcomes = step.outcomes.map(({ value }, index) =>
    widget(`actionbutton outcome${index + 1}`, {
      ...plainText('Caption', value),
      Action: `complete task ${printString(value)} with (ShowResult: true)`,
      ButtonStyle: index === 0 ? 'Primary' : undefined,
    }),
  );
  return [
    'title pageTitle',
    widget('dataview taskView', { DataSource: '$Task' }, [
      widget('dynamictext taskDescription', {
        Attribute: 'Description',
        RenderMode: 'Paragraph',
        Visible: '$currentObject/Description != empty',
      }),
      dueText('taskDue'),
      'taskstatus taskStatus',
      ...(step.voting ? [votes()] : []),
    ]),
    widget('container formBox', { Class: "'card'" }, [
      widget('dataview recordForm', form, [
        widget('dynamictext recordName', { ...labelled('Content', recordName(domain, entity)), RenderMode: 'H2' }),
        widget('container fieldList', { Class: "'field-grid'" }, [
          ...inputsOf(domain, entity),
          ...specialInputs(domain, entity, special),
        ]),
        ...attachments(site, entity),
      ]),
      widget('container buttonBar', { Class: "'mx-dataview-controls'" }, [
        ...outcomes,
        button('takeButton', 'Take', 'take task'),
        button('releaseButton', 'Release', 'release task'),
        button('cancelButton', 'Close', 'cancel changes close page'),
      ]),
    ]),
  ];
}

/** It has no grant, because its task opens it. */
function taskPages(site: Site, workflow: BoundWorkflow): DefaultPage[] {
  const { element, context } = workflow;
  return stepsOfWorkflow(workflow).flatMap((step) => {
    if (step.kind !== 'user-task' || step.page || !context) return [];
    return {
      name: taskPageName(site.domain.model, element, step.name),
      roles: [],
      properties: {
        ...joined('Title', [`if $Task != empty then $Task/Name else 'Task'`]),
        Layout: FULL_PAGE,
        Params: `($Task: ${WORKFLOW_ENTITIES.task}, $Context: ${context.name.text})`,
      },
      widgets: () => taskWidgets(site, context, step),
    };
  });
}

export const inboxOf = ({ hasWorkflows, model }: Domain): string | undefined =>
  hasWorkflows ? inboxPageName(model) : undefined;

export function workflowPages(site: Site): DefaultPage[] {
  const { domain } = site;
  const name = inboxOf(domain);
  if (!name) return [];
  const inbox: DefaultPage = {
    name,
    roles: inboxRoles(domain),
    properties: { Title: printString(INBOX_CAPTION), Layout: FULL_PAGE, Url: printString(site.inboxAddress) },
    widgets: () => ['title pageTitle', inboxGrid(domain)],
  };
  return [inbox, ...workflowsOf(domain).flatMap((workflow) => taskPages(site, workflow))];
}

/** For a data view of the entity. The rules decide which instances and tasks the user learns of. */
export function workflowStanding({ domain }: Site, entity: Entity): string[] {
  const isRelated = (one: Entity): boolean => domain.isA(entity, one.name.text) || domain.isA(one, entity.name.text);
  if (!contextEntities(domain).some(isRelated)) return [];
  const tasks = `database ${WORKFLOW_ENTITIES.task} where [System.WorkflowUserTask_Workflow = $currentObject] sort by StartTime`;
  return [
    widget('listview workflowList', { DataSource: 'workflows of $currentObject', PageSize: 3, Class: "'plain-list'" }, [
      widget('container workflowBox', { Class: "'card'" }, [
        widget('dynamictext workflowState', {
          Content: "'{1}: {2}'",
          ContentParams: `({1} = Name, {2} = ${STATE})`,
          RenderMode: 'H2',
        }),
        widget('listview workflowTasks', { DataSource: tasks, Class: "'plain-list'" }, [
          widget('dynamictext workflowTask', {
            Content: "'Waiting for: {1}'",
            ContentParams: '({1} = Name)',
            RenderMode: 'Paragraph',
          }),
          dueText('workflowTaskDue'),
          button('openTaskButton', 'Open task', OPEN_TASK),
        ]),
      ]),
    ]),
  ];
}
