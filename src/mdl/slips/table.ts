// What people and models write who know SQL or JavaScript, and what they meant.

export interface Slip {
  /**
   * A pattern for the text around the error, which is at `^^`. Space is a single blank, a string is `'…'`, and the text
   * ends at the next `;`. `NAME` stands for a name with its dots, and `VALUE` for a literal, a variable or a path.
   */
  readonly written: string;
  /** `$1` is the pattern's first group, and `$$` a dollar sign. */
  readonly advice: string;
  /** What the error must say. Without this, it must be one of syntax. */
  readonly says?: RegExp;
}

const slip = (written: string, advice: string, says?: RegExp): Slip => ({ written, advice, says });
const r = String.raw;

const LINK = 'create association Module.Order_Customer from Module.Order to Module.Customer;';

const ENTITIES = [
  slip('(create|alter|drop) ^^table (NAME)', 'Write: $1 entity $2'),
  slip('^^foreign key|foreign ^^key', `Write a statement of its own, such as: ${LINK}`),
  slip('^^primary key|primary ^^key', 'Every record has an id already. For another key write: not null unique'),
  slip(r`entity NAME ?\((?:.*,)? ?(\w+) ^^(\w+)`, 'Write: $1: $2', /^Expected ":"/),
  slip(r`(entity|enumeration) (NAME) ?^^(?:{|as ?\()`, 'Write: $1 $2 (…)'),
  slip(
    r`entity (\w+)\.(\w+).*^^references (?:\w+\.)?(\w+)`,
    'Leave the attribute out, and write: create association $1.$2_$3 from $1.$2 to $1.$3;',
  ),
  slip(
    r`entity (\w+)\.(\w+).*: ?^^(\w+)\.(\w+)`,
    'Write: create association $1.$2_$4 from $1.$2 to $3.$4;',
    /is an entity, not a type/,
  ),
  slip(
    r`entity (NAME).*\b(\w+) ?:[^:]*^^check`,
    'After the entity write, for example: create validation rule for $1.$2 range from 0 to 100;',
  ),
  slip(
    r`entity (\w+)\..*\b(\w+) ?: ?enum(?:eration)? ?\(^^'`,
    'First write "create enumeration $1.$2 (A, B);", and here: Enumeration($1.$2)',
  ),
  slip(
    '^^(?:insert into|delete from)',
    'Write records with the record tools, or in a microflow with create, retrieve and delete.',
  ),
  slip(
    'create ^^trigger',
    'Write: alter entity Module.Entity add event handler on before commit call Module.Microflow;',
  ),
];

const ASSOCIATIONS = [
  slip('association .*^^many[ _-]?to[ _-]?many', 'Write: type ReferenceSet'),
  slip('association .*^^one[ _-]?to[ _-]?one', 'Write: type Reference owner Both'),
  slip(
    'association .*^^(?:one|many)[ _-]?to[ _-]?(?:one|many)',
    'Go "from" the many "to" the one, and write: type Reference',
  ),
  slip('association (NAME) ^^between (NAME) and (NAME)', 'Write: association $1 from $2 to $3'),
  slip(r`association (NAME) ?\(^^(NAME), ?(NAME)`, 'Write: association $1 from $2 to $3'),
];

const ENUMERATIONS = [
  slip(r`enumeration NAME ?\(.*^^'`, "A value is a name, which its caption may follow: (Open, OnHold 'On hold')"),
  slip(r`enumeration NAME ?\(.*?(\w+) ?^^[=:]`, "Write: $1 '…'"),
];

const ACCESS = [
  slip(r`create ^^role (\w+\.\w+)`, 'Write: create module role $1'),
  slip(
    r`create ^^role (\w+)`,
    'Rights go to a module role, and users get a user role: create module role Module.$1; create user role $1 (Module.$1);',
  ),
  slip(r`create ^^user (?!role)(\w+)`, "Write: create demo user '$1' (UserRole)"),
  slip(
    r`(?:grant|revoke) .*^^(?:select|insert|update|edit|modify)\b`,
    'The rights are: create, delete, read *, write *',
  ),
  slip(r`(?:grant|revoke) .*\b(read|write) ?^^(?:on|,|\))`, 'Name the members in parentheses, or write: $1 *'),
  slip('(?:grant|revoke) .*where ^^([^[].*)', 'Write: where [$1]'),
  slip(
    r`\[.*^^owner ?=`,
    `With "owner: AutoOwner" on the entity, write: System.owner = '[%CurrentUser%]'`,
    /^Unknown attribute/,
  ),
  slip(r`grant .*\[.*= ?^^\$?current_?user`, "Write: '[%CurrentUser%]'", /./),
  slip('execute on ^^(NAME) to', 'Write: execute on microflow $1'),
  slip('view on ^^(NAME) to', 'Write: view on page $1'),
  slip(r`grant (NAME) ^^to (\w+)`, 'Write: alter user role $2 add module roles ($1)'),
];

const ASSIGNMENTS = r`(\w+ ?= ?[^,]+(?:, ?\w+ ?= ?[^,]+)*)$`;

const MICROFLOWS = [
  slip('create ^^(?:function|procedure) (NAME)', 'Write: create microflow $1'),
  slip(r`flow NAME ?\(.*(\$\w+) ^^(NAME)`, 'Write: $1: $2', /^Expected ":"/),
  slip(r`flow NAME ?\([^{]*^^{`, 'Write: begin … end;', /"begin"/),
  slip(r`(NAME)^^\[\]`, 'Write: list of $1'),
  slip(r`raise error ^^'|^^raise (?:exception|')|throw new ^^`, "Write: throw '…'"),
  slip(r`^^(?:let|const|var) \$?(\w+)`, 'Write, with its type: declare $$$1 Integer = …'),
  slip('^^:=', 'Write: ='),
  slip(r`\bif .*^^{`, 'Write: if … then … elsif … then … else … end if;'),
  slip(
    r`^^for(?: ?each)? ?\(?(?:const |let |var )?\$?(\w+) (?:in|of) \$?(\w+)`,
    'Write: loop $$$1 in $$$2 begin … end loop;',
  ),
  slip(r`^^for(?: ?each)?\b`, 'Write: loop $$Item in $$List begin … end loop;', /^No activity/),
  slip(r`\b(loop|while) .*^^(?:do\b|{)`, 'Write: begin … end $1;'),
  slip(r`(\$\w+) ?= ?select .*?from (?:^^)?(NAME)`, 'Write: retrieve $1 from $2'),
  slip('^^select .*from (NAME)', 'Write: retrieve $$List from $1', /^No activity/),
  slip('retrieve .*^^order by', 'Write: sort by'),
  slip('new ^^(NAME)', 'Write: create $1'),
  slip(r`^^update (\$\w+) set ${ASSIGNMENTS}`, 'Write: change $1 ($2)'),
  slip(r`change (\$\w+) set ^^${ASSIGNMENTS}`, 'Write: change $1 ($2)'),
  slip(r`^^(?:save|insert|persist) (\$\w+)`, 'Write: commit $1'),
  slip(r`^^(?:call |await )?(\w+\.\w+) ?\(`, 'Write: call microflow $1(Parameter = …)', /^No activity/),
  slip(r`call microflow NAME ?\((?:.*, ?)?\$(\w+) ?^^[,)]`, "Give the parameter's name, as in: $1 = $$$1"),
  slip(r`^^try\b`, 'Write after the activity that may fail: on error begin … end error;'),
];

const EXPRESSIONS = [
  slip('^^&&', 'Write: and'),
  slip(r`^^\|\|`, 'Texts are joined with +. Between conditions write: or'),
  slip('^^!(VALUE)', 'Write: not($1)'),
  slip('^^is (?:null|empty)', 'Write: = empty'),
  slip('^^is not (?:null|empty)', 'Write: != empty'),
  slip('(VALUE) ^^between (VALUE) and (VALUE)', 'Write: $1 >= $2 and $1 <= $3'),
  slip('(VALUE) ^^in ?[([](VALUE), ?(VALUE)', 'Compare with each value: ($1 = $2 or $1 = $3)'),
  slip('(VALUE) ^^in ?[([](VALUE)', 'Write: $1 = $2'),
  slip(r`\[.*?(VALUE) ^^i?like`, "There are also starts-with and ends-with. Write, without %: contains($1, '…')"),
  slip('(VALUE) ^^i?like', "There are also startsWith and endsWith. Write, without %: contains($1, '…')"),
  slip(r`^^\? ?(VALUE) ?: ?(VALUE)`, 'Write: if … then $1 else $2'),
  slip(r`^^(?:today|current_date)\b`, 'Write: [%BeginOfCurrentDay%]', /is no value/),
  slip(r`^^(?:now|current_timestamp)\b`, 'Write: [%CurrentDateTime%]', /is no value/),
  slip(
    r`^^(?:coalesce|ifnull|nvl)\((VALUE), ?(VALUE)\)`,
    'Write: (if $1 = empty then $2 else $1)',
    /^Unknown function/,
  ),
  slip(r`^^upper\(`, 'Write: toUpperCase', /^Unknown function/),
  slip(r`^^lower\(`, 'Write: toLowerCase', /^Unknown function/),
  slip(r`(\$\w+)[./]^^(?:length|count|size)\b`, 'For its length write: length($1)', /^This is a list/),
  slip(
    r`(\$\w+)[./]^^\w+[./]`,
    "A path goes by the association's name, as in $1/Module.Order_Customer/Name.",
    /^Unknown attribute or association [^?]*$/,
  ),
];

const PAGES = [
  slip("page (NAME) ^^'", "Write: page $1 (Title: '…')"),
  slip(r`[(,] ?(\w+) ?^^=`, 'Write: $1:', /^Expected ":"/),
];

const IN_WORKFLOW = /^No step of a workflow/;

const WORKFLOWS = [
  slip(r`create (?:or \w+ )?workflow (NAME) ?^^\((\$\w+) ?: ?(NAME)`, 'Write: workflow $1 parameter $2: $3'),
  slip(r`user task .*^^(?:assign(?:ed)? to|assignee|for|role)(?: role)? (\w+)`, 'Write: targeting role $1'),
  slip(`outcomes (?:'…' ?,? ?)+^^`, "Each outcome has a block, which may be empty: outcomes 'Yes' { } 'No' { }"),
  slip('^^if (.*?) then', 'Write: decision $1 outcomes true -> { } false -> { };', IN_WORKFLOW),
  slip(r`^^(?:wait|sleep|delay)\b`, 'Write, for example: wait for timer addDays([%CurrentDateTime%], 2);', IN_WORKFLOW),
  slip(
    r`^^(?:change|set|update|commit|create|delete|send|log)\b`,
    'Put that in a microflow, and write: call microflow Module.Name;',
    IN_WORKFLOW,
  ),
];

/** The first that matches counts. */
export const SLIPS: readonly Slip[] = [
  ENTITIES,
  ASSOCIATIONS,
  ENUMERATIONS,
  ACCESS,
  WORKFLOWS,
  MICROFLOWS,
  EXPRESSIONS,
  PAGES,
].flat();
