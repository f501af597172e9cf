export type { MappingHost } from './mappings/host.js';
