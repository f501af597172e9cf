export type { NewAttachment, NewMail } from './mail/message.js';
export { exportJson } from './mappings/export-json.js';
export type { MappingHost } from './mappings/host.js';
export { importJson } from './mappings/import-json.js';
export { MAPPING_LIMITS } from './mappings/limits.js';
export { dataTypeOf } from './mappings/read-values.js';
