import { strFromU8, unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { action, calls, check, fails } from './support.js';

const SHOP = `
  create enumeration T.State (Open 'Still open', Closed);
  create entity T.Customer (Name: String, Secret: String, Pin: HashedString);
  create entity T.Tag (Name: String);
  create entity T.Order (Number: AutoNumber, Total: Decimal default 1, State: T.State default Open, Due: Date, owner: AutoOwner);
  create entity T.Line (Count: Integer);
  create entity T.Doc extends System.FileDocument;
  create non-persistent entity T.Sum (Name: String, Total: Decimal, Due: Date);
  create association T.Order_Customer from T.Order to T.Customer;
  create association T.Order_Tag from T.Order to T.Tag type ReferenceSet;
  create association T.Line_Order from T.Line to T.Order;
  create association T.Sum_Customer from T.Sum to T.Customer;
  create constant T.Shop type String default 'A & B';
  create constant T.Password type String default 'hunter2-Secret-99';
  create module role T.User; create user role Clerk (T.User); create user role Boss (T.User);
  grant read (Name) on entity T.Customer to T.User where [Name != 'Hidden'];
  grant read (Total, Order_Customer) on entity T.Order to T.User;
  grant create, read *, write * on entity T.Doc to T.User;
  grant read * on entity T.Tag to T.User;
  grant create, read *, write * on entity T.Sum to T.User;
  create microflow T.Seed () begin
    $Ann = create T.Customer (Name = 'Ann', Secret = 's', Pin = '1234') commit;
    $Hidden = create T.Customer (Name = 'Hidden') commit;
    $Tag = create T.Tag (Name = 'red') commit;
    $Order = create T.Order (Total = 10, Due = dateTime(2025, 6, 1), Order_Customer = $Ann, Order_Tag = $Tag) commit;
    create T.Order (Total = 5, Order_Customer = $Hidden) commit;
    create T.Line (Count = 2, Line_Order = $Order) commit;
  end;`;

const ORDER = 'retrieve $O from T.Order where [Total = 10] first; retrieve $C from $O/T.Order_Customer;';
const AS_CLERK = { annotation: '@applyentityaccess', grant: 'T.User' };

async function shop(engine, more = '', settings = {}) {
  const app = await newApp(
    engine,
    `${SHOP} alter settings runtime (DefaultTimeZoneCode: 'America/Chicago'); ${more}`,
    settings,
  );
  await app.run('T.Seed');
  return app;
}

const oql = (statement, more = '') =>
  `$L = !OQL.ExecuteOQLStatement(statement = '${statement.replaceAll("'", "''")}', returnEntity = T.Sum${more}); declare $All String = '';
  loop $S in $L begin set $All = $All + $S/Name + ' ' + $S/Total + ' ' + $S/T.Sum_Customer/T.Customer/Name + ';'; end loop; return $All;`;
const count = (statement) => `$N = !OQL.CountRowsOQLStatement(statement = '${statement}'); return toString($N);`;
const csv = (statement, options) =>
  `$D = !OQL.ExportOQLToCSV(statement = '${statement}', returnEntity = T.Doc, separatorChar = ';', ${options});
  $T = !StringFromFile(source = $D); return $D/Name + ' ' + $T;`;
const measured = (base64, expected) => [
  `$D = create T.Doc; !Base64DecodeToFile(encoded = '${base64}', targetFile = $D); $S = !GetImageDimensions(ImageParameter = $D);
  return $S/Width + 'x' + $S/Height;`,
  expected,
];
const TOTALS =
  'SELECT c.Name Name, sum(o.Total) Total, c.id Sum_Customer FROM T.Order o JOIN o/T.Order_Customer/T.Customer c';
const GROUPED = 'GROUP BY c.id, c.Name ORDER BY Total';

onEachEngine('Built-in actions', (engine) => {
  test('the actions on objects see changes, copy, and keep files', async () => {
    const app = await shop(engine);
    const encoded = (encoding, base64, text) => [
      `$D = create T.Doc; !StringToFile(value = 'é€', destination = $D, encoding = ${encoding}); $B = !Base64EncodeFile(file = $D);
      $T = !StringFromFile(source = $D, encoding = ${encoding}); return $B + ' ' + $T;`,
      `${base64} ${text}`,
    ];
    await check(app, [
      [
        `${ORDER} $A = !objectHasChanged(item = $O); change $O (Total = 10); $B = !memberHasChanged(item = $O, member = 'Total');
        $V = !objectHasChangedMemberValue(item = $O); change $O (Total = 11); $W = !memberHasChangedValue(item = $O, member = 'Total');
        $Was = !getOriginalValueAsString(item = $O, member = 'Total');
        return toString($A) + toString($B) + toString($V) + toString($W) + $Was;`,
        'falsetruefalsetrue10',
      ],
      [
        `${ORDER} retrieve $Tag from T.Tag first; change $O (Order_Tag = $Tag, Order_Customer = empty);
        $A = !memberHasChangedValue(item = $O, member = 'T.Order_Tag'); $B = !memberHasChangedValue(item = $O, member = 'T.Order_Customer');
        return toString($A) + toString($B);`,
        'falsetrue',
      ],
      [`${ORDER} $R = !memberHasChanged(item = $O, member = 'Totl'); return '';`, fails('Did you mean Total')],
      [
        `$T = create T.Tag; $New = !objectIsNew(mxObject = $T); $Id = !getGUID(item = $T); commit $T;
        retrieve $Found from T.Tag where [id = $Id] first; $Got = !NanoflowCommons.GetObjectByGuid(Entity = T.Tag, ObjectGuid = toString($Id));
        declare $R String = toString($New and $Found = $T and $Got = $T); delete $T; return $R;`,
        'true',
      ],
      [
        `${ORDER} $R = !SubstituteTemplate2(template = '{@T.Shop}: {T.Order_Customer/Name}, {T.Order_Tag/Name}, {State}, {Due} { }',
          substitute = $O, useHTMLEncoding = true, datetimeformat = 'd MMM'); return $R;`,
        'A &amp; B: Ann, red, Still open, 1 Jun { }',
      ],
      ...calls([["SubstituteTemplate(template = '{@T.Password}')", fails('holds a secret')]]),
      [`${ORDER} $D = !GetIntFromDateTime(dateObj = $O/Due, selectorObj = day); return toString($D);`, '1'],
      [
        `${ORDER} $N = create T.Order; !Clone(source = $O, target = $N, withAssociations = true); $M = create T.Customer; !Clone(source = $C, target = $M);
        $S = create T.Sum; !copyAttributes(source = $O, target = $S);
        return toString($N/T.Order_Customer = $C) + ' ' + $N/Number + ' ' + $M/Secret + ' ' + $M/Pin + ' ' + $S/Total;`,
        'true null s null 10',
      ],
      measured('R0lGODlhAwACAAAAADs=', '3x2'),
      measured('bm8gaW1hZ2U=', '0x0'),
      measured('SUkqAAgAAAA=', fails('cannot read BMP or TIFF')),
      encoded('UTF_8', 'w6nigqw=', 'é€'),
      encoded('ISO_8859_1', '6T8=', 'é?'),
      encoded('UTF_16', '/v8A6SCs', 'é€'),
      encoded('UTF_16LE', '6QCsIA==', 'é€'),
      [
        `$A = create T.Doc (Name = 'a.txt'); $B = create T.Doc; $None = !DuplicateFileDocument(fileToClone = $A, cloneTarget = $B);
        !Base64DecodeToFile(encoded = 'AAEC', targetFile = $A); !DuplicateFileDocument(fileToClone = $A, cloneTarget = $B);
        $Size = !getFileSize(document = $B); return toString($None) + ' ' + $B/Name + ' ' + $B/Size + ' ' + $Size + ' ' + toString(isNew($B));`,
        'false a.txt 3 3 false',
      ],
      [
        `${ORDER} $N = create T.Order; !DeepClone(source = $O, target = $N, membersToSkip = 'T.Customer/Secret', membersToKeep = 'T.Order_Tag', reverseAssociations = 'T.Line_Order');
        retrieve $Lines from T.Line where [T.Line_Order = $N and Count = 2]; retrieve $Anns from T.Customer where [Name = 'Ann' and Secret = empty];
        retrieve $Tags from T.Tag where [T.Order_Tag = $N]; retrieve $All from T.Tag;
        return toString(length($Lines)) + length($Anns) + length($Tags) + length($All);`,
        '1111',
      ],
      ['!deleteAll(entityType = T.Line); retrieve $L from T.Line; return toString(length($L));', '0'],
    ]);
  });

  test('OQL binds its parameters, and under entity access it shows only what the caller may read', async () => {
    const app = await shop(engine);
    const name = (value) => `!OQL.AddStringParameter(name = 'Name', value = ${value});`;
    await check(app, [
      [oql(`${TOTALS} ${GROUPED}`), 'Hidden 5 Hidden;Ann 10 Ann;'],
      [oql(`${TOTALS} ${GROUPED}`, ', amount = 1, offset = 1'), 'Ann 10 Ann;'],
      [`${name("'nn'")} ${oql(`${TOTALS} WHERE c.Name LIKE '%' + $name ${GROUPED}`)}`, 'Ann 10 Ann;'],
      [`${name("'x'' or ''a'' = ''a'")} ${count('SELECT id FROM T.Customer WHERE Name = $Name')}`, '0'],
      [`${name("'[%CurrentUser%]'")} ${count('SELECT id FROM T.Customer WHERE Name != $Name')}`, '2'],
      [`${name('empty')} ${count('SELECT id FROM T.Customer WHERE Secret = $Name')}`, '1'],
      [
        `${ORDER} !OQL.AddObjectParameter(name = '$C', value = $C); !OQL.AddDecimalParameter(name = 'Least', value = 9.5);
        !OQL.AddDateTimeParameter(name = 'Day', value = $O/Due); !OQL.AddBooleanParameter(name = 'On', value = true);
        !OQL.AddIntegerLongValue(name = 'Most', value = 5);
        ${count('SELECT o.id FROM T.Order o WHERE o/T.Order_Customer/T.Customer/id = $C AND Total > $Least AND Due = $Day AND $On LIMIT $Most')}`,
        '1',
      ],
      [
        `$L = !OQL.ExecuteOQLStatement(statement = 'SELECT Due FROM T.Order WHERE Total = 10', returnEntity = T.Sum); $S = head($L); return formatDateTime($S/Due, 'd MMM');`,
        '1 Jun',
      ],
      [
        `${name("'a'")} !OQL.CountRowsOQLStatement(statement = 'SELECT id FROM T.Tag'); ${count('SELECT $Name FROM T.Tag')}`,
        fails('No value was added for the parameter $Name'),
      ],
      [count('SELECT id FROM T.Order WHERE NOT (Total < $Unset) AND (Total = 5 OR Total = $Unset + 1)'), '1'],
      ...['dateTime', 'dateTimeUTC'].map((make) => [
        `!OQL.AddDateTimeParameter(name = 'Day', value = ${make}(2025, 6, 1)); ${count('SELECT id FROM T.Order WHERE Due = $Day')}`,
        '1',
      ]),
      [
        csv('SELECT Total, Due, State FROM T.Order ORDER BY Total', `exportHeaders = true, quoteChar = '"'`),
        'Export.csv "Total";"Due";"State"\r\n"5";"";"Open"\r\n"10";"1748736000000";"Open"\r\n',
      ],
      [`${name("'=a;b'")} ${csv('SELECT $Name N, -1 M FROM T.Tag', 'zipResult = false')}`, `Export.csv "'=a;b";-1\r\n`],
      [`${name("'a;^'")} ${csv('SELECT $Name N FROM T.Tag', "escapeChar = '^'")}`, 'Export.csv a^;^^\r\n'],
      [oql('SELECT Secret FROM T.Customer'), fails('named like no member')],
      [oql('SELECT Name Total FROM T.Customer'), fails('another type')],
    ]);
    const unset = await app.perform(
      'Long',
      `$N = ${action("OQL.CountRowsOQLStatement(statement = 'SELECT id FROM T.Order WHERE Total = $Some')")}; return $N;`,
    );
    expect([Number(unset.result), unset.messages[0].text]).toEqual([2, expect.stringContaining('conditions on $Some')]);
    const zip = await app.perform(
      'String',
      `$D = ${action("OQL.ExportOQLToCSV(statement = 'SELECT Name FROM T.Tag', returnEntity = T.Doc, separatorChar = ',', zipResult = true)")};
      $B = ${action('Base64EncodeFile(file = $D)')}; return $B;`,
    );
    expect(strFromU8(unzipSync(Buffer.from(zip.result, 'base64'))['Export.csv'])).toBe('red\r\n');
    const ann = await app.user('ann', ['Clerk']);
    await check(app, [[count('SELECT id FROM T.Customer'), '2']], { as: ann, grant: 'T.User' });
    await check(
      app,
      [
        [oql(`${TOTALS} ${GROUPED}`), 'Ann 10 Ann;'],
        [oql('SELECT Secret Name FROM T.Customer'), 'null null null;'],
        [count('SELECT o.id FROM T.Order o JOIN o/T.Order_Tag/T.Tag t'), '0'],
        [count('SELECT t.id FROM T.Tag t JOIN t/T.Order_Tag/T.Order o'), '0'],
        [count('SELECT id FROM T.Line'), '0'],
        [csv('SELECT Name, Secret FROM T.Customer', 'zipResult = false'), 'Export.csv Ann;\r\n'],
        [
          count('SELECT Secrt FROM T.Customer'),
          { error: expect.stringMatching(/^The OQL statement is not valid\. \(/) },
        ],
        [
          `${ORDER} $R = !getOriginalValueAsString(item = $C, member = 'Secret'); return $R;`,
          fails('You may not read'),
        ],
        [
          `${ORDER} $R = !SubstituteTemplate(template = '{Secret}', substitute = $C); return $R;`,
          fails('You may not read'),
        ],
        [
          `${ORDER} $S = create T.Sum; !copyAttributes(source = $O, target = $S); return $S/Total + ' ' + $S/Due;`,
          '10 null',
        ],
        [`${ORDER} !Clone(source = $C, target = $C); return '';`, fails('You may not set')],
        [
          `${ORDER} $Id = !getGUID(item = $C); !NanoflowCommons.GetObjectByGuid(Entity = T.Customer, ObjectGuid = toString($Id + 1)); return '';`,
          fails('no object with that id'),
        ],
        ["$L = !StringSplit(inputString = 'a', splitParameter = ','); $A = head($L); return $A/Value;", 'a'],
        ...calls([['deleteAll(entityType = T.Tag)', fails('You may not delete')]]),
      ],
      { as: ann, ...AS_CLERK },
    );
  });

  test('work that Mendix does apart stays in the transaction of the call', async () => {
    const app = await shop(
      engine,
      `create microflow T.Fail () begin create T.Tag (Name = 'lost') commit; throw 'Broken'; end;
      create microflow T.Double ($Order: T.Order) begin change $Order (Total = $Order/Total * 2) commit; if $Order/Total = 10 then throw 'Ten'; end if; end;
      create microflow T.Who ($Customer: T.Customer) returns String begin create T.Order (Total = 77) commit; return $currentUser/Name + $Customer/Name; end;`,
    );
    const tag = (name) => `create T.Tag (Name = '${name}') commit;`;
    const rollBack = 'call microflow T.Fail() on error begin return 1; end error; return 0;';
    await app.perform(
      'Integer',
      `${tag('kept')} ${action('EndTransaction()')}; ${action('StartTransaction()')}; ${tag('undone')} ${rollBack}`,
    );
    await refusal(app.perform('Integer', `${tag('failed')} ${action('EndTransaction()')}; throw 'No';`));
    await app.perform('Integer', `${tag('dry')} ${action('EndTransaction()')}; return 1;`, { dryRun: true });
    const separate = await app.perform(
      'Integer',
      `$T = create T.Tag; ${action('commitInSeparateDatabaseTransaction(mxObject = $T)')}; ${rollBack}`,
    );
    expect(separate.messages[0].text).toContain('A rollback also took back');
    expect(await app.column('T.Tag', 'Name')).toEqual(['red', 'kept']);

    const batches = await app.perform(
      'Boolean',
      `$R = ${action("executeMicroflowInBatches(xpath = '//T.Order[Total > 1]', microflow = T.Double)")}; return $R;`,
    );
    expect([batches.result, (await app.column('T.Order', 'Total')).map(Number)]).toEqual([false, [20, 5]]);

    const [ann, bob] = [await app.user('ann', ['Clerk']), await app.user('bob', ['Boss'])];
    const asBob = (microflow, more = '') =>
      `$R = !executeMicroflowAsUser_1(microflow = ${microflow}, username = 'bob'${more}); return $R + $currentUser/Name;`;
    const customer = ", arg1name = 'Customer', arg1value = $C";
    await check(
      app,
      [
        [`retrieve $C from T.Customer first; ${asBob('T.Who', customer)}`, 'bobAnnann'],
        [`$C = create T.Customer; ${asBob('T.Who', customer)}`, fails('must be committed')],
        [`declare $Name String = 'T.Who'; ${asBob('$Name')}`, fails('must be one that you may execute')],
        ...calls([
          ["executeMicroflowAsUser(microflow = T.Who, username = 'eve')", fails('does not exist, or is blocked')],
          ["recommitInBatches(xpath = 'T.Order] or [')", fails('The XPath is not valid')],
        ]),
      ],
      { as: ann, grant: 'T.User' },
    );
    const { records } = await app.call('query_records', { objectName: 'T.Order', where: { Total: 77 } });
    expect(records.map(({ owner }) => owner)).toEqual([bob.id]);
    const audit = await app.call('query_audit', { objectName: 'T.Order', recordId: records[0].id });
    expect(JSON.stringify(audit)).toContain('run by ann');
  });
});

test('an OQL statement keeps its conditions wherever Mendix keeps its parameters', async () => {
  const statement = (text) => action(`OQL.CountRowsOQLStatement(statement = '${text}')`);
  const app = await shop(
    sqlite,
    `create queue T.Later; create microflow T.Named () returns String begin
      $N = ${statement('SELECT id FROM T.Customer WHERE Name = $Name')}; return toString($N); end;`,
  );
  await app.user('bob', ['Boss']);
  const add = (name) => `!OQL.AddStringParameter(name = '${name}', value = 'Ann');`;
  const named = '$R = call microflow T.Named(); return $R;';
  await check(app, [
    [`${add('Name')} $R = !executeMicroflowAsUser(microflow = T.Named, username = 'bob'); return $R;`, '1'],
    [`${add('Name')} ${statement('SELECT')} on error continue; ${named}`, '1'],
    [`${add('Name')} !executeMicroflowInBackground(microflow = T.Named); ${named}`, '1'],
    [`${add('Name')} call microflow T.Named() in queue T.Later; ${named}`, '1'],
    [`${add('Nmae')} ${named}`, fails('it lacks $Name, and does not use $nmae')],
  ]);
});

test('an address is fetched through the outbound guard, and not in a dry run', async () => {
  const server = await loopback((request, response) =>
    response.writeHead(request.url === '/gone' ? 404 : 200).end('né'),
  );
  const other = await loopback((_, response) => response.end());
  const app = await shop(sqlite, '', { allowOutbound: [server.host] });
  await check(app, [
    ...calls([
      [`retrieveURL(url = '${server.url}/form', postdata = 'a=1')`, 'né'],
      [`retrieveURL(url = '${server.url}/gone')`, fails('status 404')],
      [`retrieveURL(url = '${other.url}')`, fails('not an allowed host')],
    ]),
    [
      `$D = create T.Doc; !storeURLToFileDocument(url = '${server.url}/file', document = $D, filename = 'f'); return $D/Name + $D/Size;`,
      'f3',
    ],
  ]);
  await app.perform('String', `$R = ${action(`retrieveURL(url = '${server.url}/dry')`)}; return $R;`, { dryRun: true });
  expect(server.requests.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
    'POST /form a=1',
    'GET /gone ',
    'GET /file ',
  ]);
  expect(other.requests).toEqual([]);
});

test('what a browser would do is listed for the caller, and what needs its answer does not run', async () => {
  const client = (call) => `call javascript action NanoflowCommons.${call};`;
  const app = await shop(
    sqlite,
    `create microflow T.Open () begin call nanoflow T.Show(); end;
    create nanoflow T.Show () begin retrieve $C from T.Customer first;
      ${client("OpenURL(Url = 'https://example.org/' + @T.Password)")} ${client('RefreshObject(ObjectToRefresh = $C)')} end;
    create microflow T.Ask () begin ${client("ShowConfirmation(Question = 'Sure?')")} end;
    grant execute on microflow T.Open to T.User;`,
  );
  const reply = JSON.stringify(await (await app.user('ann', ['Clerk'])).run('T.Open'));
  expect(reply).toMatch(/"open url".*example\.org.*"refresh object".*"Name":"Ann"/);
  expect(reply).not.toMatch(/hunter2|"Secret"/);
  expect((await refusal(app.run('T.Ask'))).code).toBe('UNSUPPORTED');
});
