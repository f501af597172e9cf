import { existsSync } from 'node:fs';
import { basename, join, parse } from 'node:path';
import { LIMITS } from '../../../common/limits.js';
import { EditPlan } from '../../../genexus/edit/edit-plan.js';
import { importFile } from '../../../genexus/edit/import.js';
import { setScripts } from '../../../genexus/edit/modify.js';
import { assemble } from '../../../genexus/format/assemble.js';
import { readExport, writeExport } from '../../../genexus/format/files.js';
import type { ExportSelection } from '../../../genexus/format/select.js';
import type { GxObject } from '../../../genexus/model/gx-object.js';
import { KnowledgeBase, type TypeArgument } from '../../../genexus/model/knowledge-base.js';
import { type ControlScript, requireScript, scriptsOf } from '../../../genexus/model/scripts.js';
import { readSection, requireSection } from '../../../genexus/model/sections.js';
import { leadingThatFit } from '../../reply-size.js';
import type { GxContext } from './context.js';
import { identityOf, invalid, requireConfirmation, textPage } from './replies.js';
import { labelsOf, writeReply } from './write-reply.js';

const HALF_A_REPLY = LIMITS.replyCharacters / 2;

interface Named {
  readonly name?: string;
  readonly type?: TypeArgument;
}

interface Patch {
  readonly scriptName?: string;
  readonly name?: string;
  readonly content?: string;
}

export async function importXpz(
  args: Named & { xpzFile: string; fullOverwrite?: boolean; confirm?: boolean; message?: string },
  context: GxContext,
): Promise<object> {
  requireConfirmation(args);
  const { store } = context;
  const { xpzFile, name, type, fullOverwrite = true, message = `Import ${basename(xpzFile)}` } = args;
  const file = await readExport(await context.resolvePath(xpzFile));
  const subject = name === undefined ? undefined : new KnowledgeBase(file.objects).require(name, type);
  const receipt = await store.write((plan) => importFile(plan, file, { overwrite: fullOverwrite }), { message });
  const { imported, skipped } = receipt.result;
  return {
    ...(await writeReply(store, 'import', receipt, subject)),
    ...{ ok: true, xpzFile, fullOverwrite, importedCount: imported.length, skipped: labelsOf(skipped) },
    versions: subject
      ? leadingThatFit(await store.versions(receipt.kb.counterpartOf(subject) ?? subject), HALF_A_REPLY)
      : [],
  };
}

/** Writes an export. It may replace an earlier export, but no other kind of file. */
async function write(context: GxContext, outputFile: string, xml: string): Promise<object> {
  if (!/\.(xpz|xml)$/i.test(outputFile)) throw invalid('outputFile must end in .xpz or .xml.');
  const path = await context.resolvePath(outputFile);
  if (existsSync(path) && !(await readExport(path).then(Boolean, () => false)))
    throw invalid(`${outputFile} exists, and is not a GeneXus export.`);
  return { ok: true, outputFile, bytes: await writeExport(path, xml), fileExists: existsSync(path) };
}

export async function exportXpz(
  args: Named & { names?: readonly string[]; all?: boolean; outputDir?: string; outputFile?: string },
  context: GxContext,
): Promise<object> {
  const { store, settings } = context;
  const { type, all, outputDir = settings.outputPath ?? '.' } = args;
  const names = [...(args.name === undefined ? [] : [args.name]), ...(args.names ?? [])];
  if (all && names.length > 0) throw invalid('Give names or all, not both.');
  if (names.length === 0 && type !== undefined && !all) throw invalid('With a type, give name, names or all.');
  if (names.length === 0 && store.source === 'live') throw invalid('Name the objects to export from a live KB.');
  let named: GxObject[] = [];
  const select = (kb: KnowledgeBase): ExportSelection => {
    named = names.map((name) => kb.require(name, type));
    if (named.length > 0) return named;
    if (type === undefined) return all ? 'all' : 'changed';
    const choice = kb.chooseType(type);
    return kb.objects.filter((object) => object.is(choice));
  };
  const { xml, objects, warnings } = await store.export(select);
  const stem = named[0]
    ? named[0].fullName.replace(/[^\p{L}\p{N}_.]/gu, '_') + (named.length > 1 ? `_and_${named.length - 1}_more` : '')
    : all
      ? 'all'
      : 'changed';
  const file = await write(context, args.outputFile ?? join(outputDir, `${stem}.xpz`), xml);
  const exportedNames = leadingThatFit(
    (named.length > 0 ? named : objects).map(({ name }) => name),
    HALF_A_REPLY,
  );
  return { ...file, name: named[0]?.name, type, exportedNames, objectCount: objects.length, warnings };
}

function scriptsIn(kb: KnowledgeBase): (ControlScript & { readonly control: GxObject })[] {
  return kb.ofType('UserControl').flatMap((control) =>
    scriptsOf(readSection(kb, control, requireSection(control, 'properties'))).map((script) => ({
      ...script,
      control,
    })),
  );
}

export async function readXpz(
  { xpzFile, scriptName, partFilter }: { xpzFile: string; scriptName?: string; partFilter?: string },
  context: GxContext,
): Promise<object> {
  const { objects, envelope } = await readExport(await context.resolvePath(xpzFile));
  const all = scriptsIn(new KnowledgeBase(objects));
  const chosen = scriptName
    ? [requireScript(all, scriptName)]
    : all.filter(({ name }) => name.toLowerCase().includes(partFilter?.toLowerCase() ?? ''));
  const scripts = chosen.map(({ name, content, control }) => ({
    name,
    length: content.length,
    objectName: control.fullName,
    ...((scriptName || partFilter) && textPage('content', content, 0, HALF_A_REPLY)),
  }));
  const listed = objects.filter(({ type }) => type !== 'Attribute');
  return {
    ...{
      ok: true,
      format: envelope.format,
      scripts: leadingThatFit(scripts, HALF_A_REPLY),
      scriptCount: scripts.length,
    },
    ...{ objects: leadingThatFit(listed.map(identityOf), HALF_A_REPLY), objectCount: listed.length },
  };
}

export async function patchXpz(
  args: Patch & { xpzFile: string; patches?: readonly Patch[]; outputFile?: string },
  context: GxContext,
): Promise<object> {
  const { dir, name: stem } = parse(args.xpzFile);
  const { patches = [args], outputFile = join(dir, `${stem}_patched.xpz`) } = args;
  if (args.patches && (args.scriptName ?? args.content) !== undefined)
    throw invalid('Give scriptName and content, or patches, not both.');
  const { objects, envelope } = await readExport(await context.resolvePath(args.xpzFile));
  const plan = new EditPlan(new KnowledgeBase(objects), context.caller.name);
  const scripts = scriptsIn(plan.before);
  const patched = patches.map(({ name, scriptName = name, content }) => {
    if (scriptName === undefined || content === undefined) throw invalid('Each patch needs scriptName and content.');
    const script = requireScript(scripts, scriptName);
    setScripts(plan, script.control, [{ name: scriptName, content }]);
    return { scriptName: script.name, originalLength: script.content.length, newLength: content.length };
  });
  const file = await write(context, outputFile, assemble(plan.after.objects, [envelope], true));
  return { ...file, ...(patched.length === 1 && patched[0]), patched };
}
