import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { Domain } from '../../src/mdl/model/domain.ts';
import { Model } from '../../src/mdl/model/model.ts';
import { bindWorkflow } from '../../src/mdl/workflows/bind-workflow.ts';
import { run, stored } from '../support/mdl.js';

export const SHOP_SCRIPT = `
create enumeration S.Size (Small, Large);
create entity S.Order (Total: Decimal, Size: Enumeration(S.Size), Description: String(50), Buyer: String(50));
create non-persistent entity S.Draft (Total: Decimal);
create module role S.Approver;
create user role Manager (S.Approver);
create user role Finance (S.Approver);
create microflow S.Ship ($Order: S.Order) begin return; end;
create microflow S.Bill ($Order: S.Order) begin return; end;
create microflow S.Tell ($Order: S.Order, $Text: String) begin return; end;
create microflow S.Measure ($Order: S.Order) returns S.Size begin return $Order/Size; end;
create microflow S.People ($W: System.Workflow, $Order: S.Order) returns list of System.User begin
  retrieve $All from System.User; return $All; end;
create microflow S.Count ($Votes: list of System.WorkflowUserTaskOutcome) returns String begin return 'Yes'; end;
create microflow S.Watch ($Event: System.WorkflowEvent) begin return; end;
create page S.Task (Title: 'Task', Params: { $Task: System.WorkflowUserTask }) { };
create page S.DraftPage (Title: 'Draft', Params: { $Draft: S.Draft }) { };
create workflow S.Child parameter $Order: S.Order begin wait for notification Paid; end workflow;`;

export const SHOP = stored(SHOP_SCRIPT);

export const workflow = (steps, header = '') =>
  `create or modify workflow S.W parameter $Order: S.Order ${header} begin ${steps} end workflow;`;

/** The model after the script, as a workspace would give it back. */
export function applied(script, base = SHOP) {
  const model = new Model();
  for (const element of run(script, base).model.elements())
    model.put(base.byId(element.id) === element ? element : fromDocument(toDocument(element)));
  return model;
}

export const boundIn = (model, name = 'S.W') => bindWorkflow(new Domain(model), model.find('workflow', name));

/** A model with a document that no check has seen, as an earlier release could store it. */
export function withUnchecked(kind, name, text, base = SHOP) {
  const model = new Model(base);
  model.put(fromDocument({ id: name, language: 'mdl', kind, name, text, memberIds: {} }));
  return model;
}
