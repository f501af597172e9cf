import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { mendixFormat } from '../../src/cli/formats/mendix.ts';
import { localOwner } from '../../src/core/caller.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';
import { scratchFolder } from '../support/engines.js';
import { startStudioPro } from './stand-in/server.js';

export const VERSIONS = ['11.11', '11.14', '11.15'];
export const corpus = inject('corpus') && join(inject('corpus'), 'mendix');

/** What `-p target` opens, in this process. */
export async function openTarget(target, url) {
  const runtime = await mendixFormat.open({ target, mcp: { url, trace: false } });
  onTestFinished(() => runtime.close());
  const apply = (text, options = {}) => runtime.apply(localOwner(), new Script([new Source(text)]), options);
  const ask = async (text) => (await apply(text)).output.map((answer) => answer.rows ?? answer.mdl)[0];
  return { apply, ask, names: async (text) => (await ask(text)).map((row) => row.QualifiedName ?? row.Name) };
}

/** Ports are used again, so no test may see what an earlier one has written. */
export function forgetEarlierRuns() {
  process.env.XDG_STATE_HOME = scratchFolder();
  return { XDG_STATE_HOME: process.env.XDG_STATE_HOME };
}

/** A stand-in with a module Shop, and a client of it. */
export async function newStudio(version = '11.15', options = {}) {
  const env = forgetEarlierRuns();
  const studio = await startStudioPro(version, { modules: { Shop: { roles: ['Clerk', 'Guest'] } }, ...options });
  onTestFinished(studio.close);
  const { project, faults } = studio.tools;
  const domain = () => project.module('Shop').domain;
  return {
    studio,
    project,
    faults,
    env,
    ...(await openTarget(studio.url)),
    entities: () => domain().entities.map(({ name }) => name),
    attributes: (entity) =>
      domain()
        .entities.find(({ name }) => name === entity)
        .attributes.map(({ name }) => name),
    /** As another client of the same Studio Pro would. */
    update(path, operation) {
      const input = {
        documentType: 'DomainModels$DomainModel',
        documentName: 'Shop',
        operations: [{ path, operation }],
      };
      return studio.tools.call('ped_update_document', input);
    },
    /** `type path` for each operation sent since this was last asked, or the tool's name. */
    sent: () =>
      studio
        .takeWrites()
        .flatMap(
          ({ name, input }) => input.operations?.map(({ path, operation }) => `${operation.type} ${path}`) ?? name,
        ),
  };
}

export const errorLines = ({ diagnostics }) =>
  diagnostics.filter(({ severity }) => severity === 'error').map(({ line, message }) => `${line}: ${message}`);
