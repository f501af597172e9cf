import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runModel } from '../../src/gnn/engine/run.ts';
import { renderModel } from '../../src/gnn/render/render.ts';
import { CLI, modelwright } from '../support/command.js';
import { scratchFolder } from '../support/engines.js';
import { checked, EXAMPLES, example, expectClose, HOSTILE, hostileModel, modelOf, python } from './support.js';

let folder;
const file = (ending) => join(folder, 'out/odd', `odd${ending}`);

beforeAll(async () => {
  folder = scratchFolder();
  writeFileSync(join(folder, 'odd.md'), hostileModel());
  const { status, stderr } = await modelwright(['gnn', 'report', 'odd.md', '-o', 'out'], { cwd: folder });
  expect([status, stderr]).toEqual([0, '[1/1] odd.md: sound\n']);
});

test('Python unpickles the same data as the JSON holds, without importing anything', () => {
  const program = `
import pickle
class Bare(pickle.Unpickler):
    def find_class(self, *name): raise Exception(name)
print(json.dumps(Bare(open(sys.argv[1], "rb")).load()))`;
  const model = JSON.parse(readFileSync(file('.json'), 'utf8'));
  expect(python(program, file('.pkl'))).toEqual(model);
  expect([model.modelName, model.parameters.C, Object.keys(model.parameters)]).toEqual([
    HOSTILE,
    [[-1, 2, -2]],
    expect.arrayContaining(['__proto__']),
  ]);
});

test('Python reads the XML formats, in which every edge joins two nodes', () => {
  const program = `
import xml.etree.ElementTree as tree
xml, graphml, gexf = (tree.parse(path).getroot() for path in sys.argv[1:])
b = xml.find("parameters/parameter[@name='B']")
graphs = [{"nodes": [n.get("id") for n in g.findall(".//{*}node")], "edges": [[e.get("source"), e.get("target")] for e in g.findall(".//{*}edge")]} for g in (graphml, gexf)]
print(json.dumps([[xml.get("name"), graphml.find(".//{*}data").text, gexf.find(".//{*}description").text], [b.get("shape"), b.get("order"), len(b.text.split())], graphs]))`;
  const [names, transition, [graphml, gexf]] = python(program, file('.xml'), file('.graphml'), file('.gexf'));
  expect([names, transition]).toEqual([
    [HOSTILE, HOSTILE, HOSTILE],
    ['2 3 3', 'action,prev,next', 18],
  ]);
  expect(gexf).toEqual(graphml);
  expect([
    graphml.nodes.length,
    graphml.edges.length,
    graphml.edges.flat().filter((end) => !graphml.nodes.includes(end)),
  ]).toEqual([11, 10, []]);
});

test('every picture is well-formed SVG of plain shapes at real places', () => {
  const pictures = readdirSync(join(folder, 'out/odd'))
    .filter((name) => name.endsWith('.svg'))
    .map((name) => join(folder, 'out/odd', name));
  const program = `
import xml.etree.ElementTree as tree
print(json.dumps(sorted({e.tag.split("}")[1] for path in sys.argv[1:] for e in tree.parse(path).iter()})))`;
  expect(pictures).toHaveLength(9);
  expect(python(program, ...pictures).join(' ')).toBe('circle defs g marker path polyline rect svg text title');
  for (const picture of pictures) expect(readFileSync(picture, 'utf8')).not.toMatch(/NaN|undefined|Infinity/);
});

test('Mermaid and Julia get no character that they would act on', () => {
  const labels = [...readFileSync(file('.graph.mmd'), 'utf8').matchAll(/"(.*?)"[\])|]/g)].map(([, label]) => label);
  expect([labels.length, labels.filter((label) => /["<>`&]/.test(label))]).toEqual([12, []]);
  const [, name] = /^MODEL_NAME = "(.*)"$/m.exec(readFileSync(file('_rxinfer.jl'), 'utf8'));
  expect(name).not.toMatch(/["$]|\\(?!U)/);
  expect(name.replace(/\\U(.{8})/g, (_, code) => String.fromCodePoint(Number.parseInt(code, 16)))).toBe(HOSTILE);
});

test('the PyMDP script holds the name as text, and B in the order that pymdp takes', () => {
  const program = `
import ast
values = {n.targets[0].id: n.value for n in ast.parse(open(sys.argv[1], encoding="utf8").read()).body if isinstance(n, ast.Assign)}
print(json.dumps([ast.literal_eval(values["MODEL_NAME"]), ast.literal_eval(values["B"].elts[0].args[0])]))`;
  const [name, B] = python(program, file('_pymdp.py'));
  expect(name).toBe(HOSTILE);
  expectClose(B[1], [
    [0, 0.7],
    [0.7, 0.4],
    [0.6, 0],
  ]);
});

test("the script's world draws what the native one does", () => {
  const model = checked(
    modelOf({ A: '((1,0,0),(0,1,0),(0,0,1))', B: '((0.2,0.2,0.2),(0.3,0.3,0.3),(0.5,0.5,0.5))', D: '(0.2,0.3,0.5)' }),
  );
  const [world] = /^class World:.*?(?=^def )/ms.exec(renderModel(model, 'm', 'pymdp', {}).content);
  // Each step draws an observation and then a state.
  const draws = python(
    `from array import array\nWORLD, LINKS = {"D": []}, []\n${world}\nw = World(7)\nprint([w.draw(array("d", [0.2, 0.3, 0.5])) for _ in range(80)][::2])`,
  );
  expect(draws).toEqual(runModel(model, { steps: 40, seed: 7 }).steps.map(({ state }) => state[0]));
});

test('the WAV that streams to standard output sounds the belief of each step', () => {
  const path = join(scratchFolder(), 'run.wav');
  writeFileSync(
    path,
    spawnSync(process.execPath, [CLI, 'gnn', 'sound', join(EXAMPLES, 'greenhouse.md'), '--observations', '0,1,2'])
      .stdout,
  );
  const program = `
import array, cmath, wave
sound = wave.open(sys.argv[1])
def loudest(samples):
    power = lambda hertz: abs(sum(value * cmath.exp(2j * cmath.pi * hertz * at / 22050) for at, value in enumerate(samples)))
    return max(range(3), key=lambda state: power(220 * 2 ** (2 * state / 12)))
print(json.dumps([sound.getparams()[:4], [loudest(array.array("h", sound.readframes(5513))) for _ in range(3)]]))`;
  const { steps } = runModel(checked(example('greenhouse')), { observations: [[0], [1], [2]] });
  expect(python(program, path)).toEqual([
    [1, 2, 22050, 3 * 5513],
    steps.map(({ posterior: [belief] }) => belief.indexOf(Math.max(...belief))),
  ]);
});
