// Loading, dumping, copying and restoring.

export type { OqlRows } from './oql.js';
export { dumpObject } from './transfer/dump.js';
export { FILE_FORMATS, type FileFormat, type InputFile, type Pass } from './transfer/files/table.js';
export type { LargeFiles, SaveFile } from './transfer/large-files.js';
export { type LoadReport, type LoadRequest, loadFile } from './transfer/load.js';
