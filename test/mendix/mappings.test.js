import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/caller.ts';
import { importProject } from '../../src/mendix/import.ts';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import { activity, attribute, entity, line, microflow, node, parameter, stored, writeProject } from './project-file.js';

const object = (JsonPath, Entity, Children, fields) =>
  stored('ImportMappings$ObjectMappingElement', { JsonPath, Entity, Children, ObjectHandling: 'Create', ...fields });
const value = (JsonPath, Attribute, fields) =>
  stored('ImportMappings$ValueMappingElement', { JsonPath, Attribute, ...fields });
const rest = (kind, fields) => stored(`Rest$${kind}`, fields);
const template = (Value) => rest('ValueTemplate', { Value });
const importing = (ReturnValueMapping, fields) =>
  activity('ImportXmlAction', {
    XmlDocumentVariableName: 'Text',
    ResultHandling: node('ResultHandling', {
      ResultVariableName: 'In',
      ImportMappingCall: node('ImportMappingCall', { ReturnValueMapping, ...fields }),
      VariableType: stored('DataTypes$ListType', { Entity: 'M.Book' }),
    }),
  });
const takingText = { returns: 'String', others: [parameter('Text', 'String')] };

test("a project's structures, mappings, REST services and their activities run after an import", async () => {
  const server = await loopback((_, response) => response.end('{"isbn-13": "7"}'));
  const [book, tag] = [entity('Book', [attribute('Isbn', 'String')]), entity('Tag', [attribute('Text', 'String')])];
  const link = stored('DomainModels$Association', {
    Name: 'Tag_Book',
    ParentPointer: tag.$ID,
    ChildPointer: book.$ID,
    Type: 'Reference',
  });
  const bookAt = (path, fields) =>
    object(
      path,
      'M.Book',
      [
        value(`${path}|isbn-13`, 'M.Book.Isbn', { IsKey: true }),
        object(`${path}|tags|(Wrapper)`, 'M.Tag', [value(`${path}|tags|(Wrapper)|(Value)`, 'M.Tag.Text')], {
          Association: 'M.Tag_Book',
        }),
      ],
      fields,
    );
  const finding = { ObjectHandling: 'Find', ObjectHandlingBackup: 'Create' };
  const operation = rest('RestOperation', {
    Name: 'Get',
    Method: rest('RestOperationMethodWithoutBody', { HttpMethod: 'Get' }),
    Path: template('/books/{id}'),
    Parameters: [rest('OperationParameter', { Name: 'id', DataType: stored('DataTypes$StringType') })],
    QueryParameters: [rest('QueryParameter', { Name: 'page-size' })],
    ResponseHandling: rest('ImplicitMappingResponseHandling', { RootMappingElement: bookAt('(Object)', finding) }),
  });
  const request = activity('RestOperationCallAction', {
    Operation: 'M.Api.Get',
    OutputVariable: node('OutputVariable', { VariableName: 'In' }),
    ParameterMappings: [node('RestOperationParameterMapping', { Parameter: 'M.Api.Get.id', Value: '$Text' })],
    QueryParameterMappings: [node('QueryParameterMapping', { QueryParameter: 'M.Api.Get.page-size', Value: "'5'" })],
  });
  const exporting = () =>
    activity('ExportXmlAction', {
      OutputMethod: stored('ExportXmlAction$StringExport', { OutputVariableName: 'Out' }),
      ResultHandling: node('MappingRequestHandling', { MappingId: 'M.Write', MappingVariableName: 'In' }),
    });
  const password = rest('StringValue', { Value: 'hunter2' });
  const documents = [
    stored('JsonStructures$JsonStructure', {
      Name: 'Json',
      JsonSnippet: '{"data": [{"isbn-13": "1", "tags": ["a"]}]}',
    }),
    stored('ImportMappings$ImportMapping', {
      Name: 'Read',
      JsonStructure: 'M.Json',
      Elements: [bookAt('(Object)|data|(Object)', finding)],
    }),
    stored('ImportMappings$ImportMapping', { Name: 'Xml', XmlSchema: 'M.Schema' }),
    stored('ExportMappings$ExportMapping', {
      Name: 'Write',
      MessageDefinition: 'M.Messages.Book',
      Elements: [bookAt('(Array)|(Object)')],
    }),
    rest('ConsumedRestService', { Name: 'Api', BaseUrl: template(server.url), Operations: [operation] }),
    rest('ConsumedRestService', {
      Name: 'Guarded',
      BaseUrl: template(server.url),
      AuthenticationScheme: rest('BasicAuthenticationScheme', { Password: password }),
    }),
    microflow('Echo', line([importing('M.Read'), exporting()], '$Out'), takingText),
    microflow('Fetch', line([request, exporting()], '$Out'), takingText),
    microflow('FromXml', line([importing('M.Xml', { ContentType: 'Xml' })], "''"), takingText),
  ];
  const app = await newApp(sqlite, '', { allowOutbound: [server.host] });
  const runtime = await openRuntime(app.target);
  onTestFinished(() => runtime.close());
  const project = writeProject({ modules: { M: { Entities: [book, tag], Associations: [link], documents } } });
  const { warnings, unsupported } = await importProject(runtime, localOwner(), project, {});
  expect(warnings.filter(({ message }) => !/password/i.test(message))).toEqual([]);
  expect(unsupported.steps.map(({ what }) => what)).toEqual(['a mapping of XML']);
  expect(JSON.stringify(await app.sql('SELECT text FROM sys_revisions'))).not.toContain('hunter2');

  const json = '{"isbn-13":"7","tags":["x","y"]}';
  expect(await app.result('Echo', { Text: `{"data": [${json}]}` })).toBe(`[${json}]`);
  expect(await app.result('Fetch', { Text: 'a/b' })).toBe(json);
  expect(server.requests).toMatchObject([{ url: '/books/a%2Fb?page-size=5' }]);
  expect((await refusal(app.run('FromXml', { Text: '<a/>' }))).message).toContain('a mapping of XML');
});
