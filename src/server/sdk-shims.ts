// The build replaces the MCP server SDK's shims with this file, because they load Ajv, which takes a tenth of start-up.
// The SDK needs a validator only for elicitation, which no tool uses.

export { default as process } from 'node:process';

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error('This build has no JSON Schema validator.');
  }
}
