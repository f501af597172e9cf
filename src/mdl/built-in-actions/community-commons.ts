import { IMAGE_DIMENSIONS, SPLIT_ITEM } from './result-entities.js';
import type { ModuleSignatures } from './signature.js';

const POLICY = ['BLOCKS', 'FORMATTING', 'IMAGES', 'LINKS', 'STYLES', 'TABLES'] as const;
const ENCODING = ['US_ASCII', 'ISO_8859_1', 'UTF_8', 'UTF_16BE', 'UTF_16LE', 'UTF_16'] as const;
const LOG_LEVEL = ['Trace', 'Debug', 'Info', 'Warning', 'Error', 'Critical'] as const;

const PAD = [{ value: 'String?', amount: 'Integer', fillCharacter: 'String?' }, 'String'] as const;
const SUBSTRING = [{ str: 'String?', separator: 'String?' }, 'String'] as const;
const HMAC = [{ key: 'String', valueToEncrypt: 'String' }, 'String'] as const;
const TEMPLATE = { template: 'String?', substitute: 'Object?', useHTMLEncoding: 'Boolean?' } as const;
const LENGTHS = { MinLength: 'Integer', MaxLength: 'Integer', NrOfCapitalizedCharacters: 'Integer?' } as const;
const OTHER_COUNTS = { NrOfDigits: 'Integer?', NrOfSpecialCharacters: 'Integer?' } as const;

export const TEXT = {
  Base64Decode: [{ encoded: 'String?' }, 'String'],
  Base64Encode: [{ value: 'String?' }, 'String'],
  EscapeHTML: [{ rawString: 'String' }, 'String'],
  GenerateHMAC_SHA256: HMAC,
  GenerateHMAC_SHA256_hash: HMAC,
  Hash: [{ value: 'String', length: 'Integer?' }, 'String'],
  HTMLEncode: [{ value: 'String?' }, 'String'],
  HTMLToPlainText: [{ html: 'String?' }, 'String'],
  IsStringSimplified: [{ value: 'String' }, 'Boolean'],
  RandomHash: [{}, 'String'],
  RandomString: [{ length: 'Integer' }, 'String'],
  RandomStrongPassword: [{ ...LENGTHS, ...OTHER_COUNTS }, 'String'],
  RandomStrongPasswordWithLowercase: [{ ...LENGTHS, NrOfLowercaseCharacters: 'Integer?', ...OTHER_COUNTS }, 'String'],
  RegexQuote: [{ unquotedLiteral: 'String' }, 'String'],
  RegexReplaceAll: [{ haystack: 'String', needleRegex: 'String', replacement: 'String' }, 'String'],
  RegexTest: [{ value: 'String', regex: 'String' }, 'Boolean'],
  RemoveEnd: [{ input: 'String?', toRemove: 'String?' }, 'String'],
  StringLeftPad: PAD,
  StringLength: [{ value: 'String?' }, 'Integer'],
  StringRightPad: PAD,
  StringSimplify: [{ value: 'String' }, 'String'],
  StringSplit: [
    { inputString: 'String', splitParameter: 'String' },
    { kind: 'list', of: SPLIT_ITEM },
  ],
  StringTrim: [{ value: 'String?' }, 'String'],
  SubstituteTemplate: [TEMPLATE, 'String'],
  SubstituteTemplate2: [{ ...TEMPLATE, datetimeformat: 'String?' }, 'String'],
  SubstringAfter: SUBSTRING,
  SubstringAfterLast: SUBSTRING,
  SubstringBefore: SUBSTRING,
  SubstringBeforeLast: SUBSTRING,
  XSSSanitize: [
    {
      html: 'String?',
      policy1: POLICY,
      policy2: POLICY,
      policy3: POLICY,
      policy4: POLICY,
      policy5: POLICY,
      policy6: POLICY,
    },
    'String',
  ],
} as const satisfies ModuleSignatures;

export const DATES = {
  DateTimeToLong: [{ dateObject: 'DateTime' }, 'Long'],
  GetIntFromDateTime: [{ dateObj: 'DateTime', selectorObj: ['year', 'month', 'day'] }, 'Integer'],
  LongToDateTime: [{ value: 'Long' }, 'DateTime'],
  MonthsBetween: [{ date1: 'DateTime?', date2: 'DateTime?' }, 'Integer'],
  ParseDateTimeWithTimezone: [
    { date: 'String?', pattern: 'String', timeZone: 'String', defaultValue: 'DateTime?' },
    'DateTime',
  ],
  YearsBetween: [{ dateTime: 'DateTime?', compareDate: 'DateTime?' }, 'Integer'],
} as const satisfies ModuleSignatures;

const USER_OF = [{ thing: 'Object?' }, { kind: 'object', of: 'System.User' }] as const;
const MEMBER = { item: 'Object', member: 'String' } as const;
const PAIR = { source: 'Object', target: 'Object' } as const;

export const OBJECTS = {
  Clone: [{ ...PAIR, withAssociations: 'Boolean?' }, 'Boolean'],
  commitWithoutEvents: [{ subject: 'Object' }, 'Boolean'],
  copyAttributes: [PAIR, 'Boolean'],
  DeepClone: [
    {
      ...PAIR,
      membersToSkip: 'String?',
      membersToKeep: 'String?',
      reverseAssociations: 'String?',
      excludeEntities: 'String?',
      excludeModules: 'String?',
    },
    'Boolean',
  ],
  deleteAll: [{ entityType: 'Entity' }, 'Boolean'],
  getCreatedByUser: USER_OF,
  getGUID: [{ item: 'Object' }, 'Long'],
  getLastChangedByUser: USER_OF,
  getOriginalValueAsString: [MEMBER, 'String'],
  getTypeAsString: [{ instance: 'Object?' }, 'String'],
  ListTop: [
    { ObjectList: 'List', Top: 'Integer' },
    { kind: 'list', of: 'ObjectList' },
  ],
  memberHasChanged: [MEMBER, 'Boolean'],
  memberHasChangedValue: [MEMBER, 'Boolean'],
  objectHasChanged: [{ item: 'Object' }, 'Boolean'],
  objectHasChangedMemberValue: [{ item: 'Object' }, 'Boolean'],
  objectIsNew: [{ mxObject: 'Object' }, 'Boolean'],
} as const satisfies ModuleSignatures;

const FILES_TO_COPY = { fileToClone: 'File', cloneTarget: 'File' } as const;

export const FILES = {
  Base64DecodeToFile: [{ encoded: 'String', targetFile: 'File' }, 'Boolean'],
  Base64EncodeFile: [{ file: 'File' }, 'String'],
  DuplicateFileDocument: [FILES_TO_COPY, 'Boolean'],
  DuplicateImageDocument: [{ ...FILES_TO_COPY, thumbWidth: 'Integer?', thumbHeight: 'Integer?' }, 'Boolean'],
  getFileSize: [{ document: 'File' }, 'Long'],
  GetImageDimensions: [{ ImageParameter: 'File' }, { kind: 'object', of: IMAGE_DIMENSIONS }],
  retrieveURL: [{ url: 'String', postdata: 'String?' }, 'String'],
  storeURLToFileDocument: [{ url: 'String', document: 'File', filename: 'String' }, 'Boolean'],
  StringFromFile: [{ source: 'File?', encoding: ENCODING }, 'String'],
  StringToFile: [{ value: 'String', destination: 'File', encoding: ENCODING }, 'Boolean'],
} as const satisfies ModuleSignatures;

const AT_ONCE = "runs at once, as the caller and in the call's transaction";
const AS_CALLER = 'runs its microflow as the caller, and not as the system';
const WAITING = "runs as the caller and, if the call waits for it, in the call's transaction";
const AS_USER = { username: 'String', sudoContext: 'Boolean?' } as const;
const AS_USER_1 = { ...AS_USER, arg1name: 'String?', arg1value: 'Object?' } as const;
const AS_USER_2 = { ...AS_USER_1, arg2name: 'String?', arg2value: 'Object?' } as const;
const BATCHES = { batchsize: 'Integer?', waitUntilFinished: 'Boolean?', ascending: 'Boolean?' } as const;

export const EXECUTION = {
  commitInSeparateDatabaseTransaction: [
    { mxObject: 'Object' },
    'Boolean',
    "commits in the call's transaction, so a rollback takes the commit back",
  ],
  EndTransaction: [
    {},
    'Boolean',
    'stores nothing for good: a call is one transaction, and an error that ends it takes all its work back',
  ],
  StartTransaction: [{}, 'Boolean'],
  executeMicroflowAsUser: [{ microflow: 'Microflow', ...AS_USER }, 'String'],
  executeMicroflowAsUser_1: [{ microflow: 'Microflow', ...AS_USER_1 }, 'String'],
  executeMicroflowAsUser_2: [{ microflow: 'Microflow', ...AS_USER_2 }, 'String'],
  executeUnverifiedMicroflowAsUser: [{ microflowName: 'Microflow', ...AS_USER }, 'String'],
  executeUnverifiedMicroflowAsUser_1: [{ microflowName: 'Microflow', ...AS_USER_1 }, 'String'],
  executeUnverifiedMicroflowAsUser_2: [{ microflowName: 'Microflow', ...AS_USER_2 }, 'String'],
  executeMicroflowInBackground: [{ microflow: 'Microflow', contextObject: 'Object?' }, 'Boolean', AS_CALLER],
  executeUnverifiedMicroflowInBackground: [
    { microflowName: 'Microflow', contextObject: 'Object?' },
    'Boolean',
    AS_CALLER,
  ],
  RunMicroflowAsyncInQueue: [{ microflow: 'Microflow' }, 'Boolean', AS_CALLER],
  executeMicroflowInBatches: [{ xpath: 'String', microflow: 'Microflow', ...BATCHES }, 'Boolean', WAITING],
  executeUnverifiedMicroflowInBatches: [
    { xpath: 'String', microflowName: 'Microflow', ...BATCHES },
    'Boolean',
    WAITING,
  ],
  recommitInBatches: [{ xpath: 'String', ...BATCHES }, 'Boolean', AT_ONCE],
} as const satisfies ModuleSignatures;

export const OTHERS = {
  CreateLogNode: [{ logNodeParameter: 'String?' }, 'Boolean'],
  Delay: [{ delaytime: 'Integer' }, 'Boolean'],
  GetApplicationUrl: [{}, 'String'],
  GetCFInstanceIndex: [{}, 'Integer'],
  GetDefaultLanguage: [{}, { kind: 'object', of: 'System.Language' }],
  GetModelVersion: [{}, 'String'],
  GetRuntimeVersion: [{}, 'String'],
  IsInDevelopment: [{}, 'Boolean'],
  Log: [{ lognode: 'String?', loglevel: LOG_LEVEL, message: 'String?' }, 'Boolean'],
  refreshClass: [{ objectType: 'String' }, 'Boolean'],
  refreshClassByObject: [{ instance: 'Object?' }, 'Boolean'],
  SimpleLog: [{ message: 'String?' }, 'Boolean'],
  ThrowException: [{ message: 'String?' }, 'Boolean'],
  ThrowWebserviceException: [{ faultstring: 'String?' }, 'Boolean'],
  TimeMeasureEnd: [{ TimerName: 'String', Loglevel: LOG_LEVEL, message: 'String?' }, 'Long'],
  TimeMeasureStart: [{ TimerName: 'String' }, 'Boolean'],
} as const satisfies ModuleSignatures;

export const COMMUNITY_COMMONS = { ...TEXT, ...DATES, ...OBJECTS, ...FILES, ...EXECUTION, ...OTHERS } as const;
