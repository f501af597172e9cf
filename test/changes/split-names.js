export const CRM = `create enumeration Crm.Tier (Gold, Basic);
  create entity Crm.Customer (
    FullName: String(100) not null, Tier: Enumeration(Crm.Tier), Points: Integer, changedDate: AutoChangedDate
  );`;

export const SPLIT = `alter entity Crm.Customer add attribute First: String(50), add attribute Last: String(50) not null;
  update Crm.Customer set
    First = substring($currentObject/FullName, 0, find($currentObject/FullName, ' ')),
    Last = substring($currentObject/FullName, find($currentObject/FullName, ' ') + 1);
  alter entity Crm.Customer drop attribute FullName;`;
