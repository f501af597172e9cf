import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { newApp } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import { expectClose } from './support.js';

const corpus = inject('corpus');
const read = (path) => readFileSync(join(corpus, 'gnn', path), 'utf8');
const expectedFiles = () => Object.entries(JSON.parse(read('expected.json')).files);

describe.skipIf(!corpus)('the GNN corpus', () => {
  test('every model parses as another reader parses it', async () => {
    const { call } = await newApp(sqlite);
    expect(expectedFiles()).toHaveLength(40);
    for (const [
      path,
      { source, upstreamParserDiffers, likelihoodsNotNormalised, transitions, ...expected },
    ] of expectedFiles()) {
      const model = await call('parse_gnn_content', { content: read(path) });
      const actual = {
        modelName: model.modelName,
        section: model.section,
        variableCount: model.variables.length,
        variables: model.variables.map(({ name, dimensions, type }) => ({ name, dims: dimensions, type })),
        connections: model.connections.length,
        edges: model.edges.length,
        undeclaredInConnections: model.undeclaredInConnections,
        unreadableLines: model.unreadableLines,
        ...(expected.literalShapes && { literalShapes: model.literalShapes }),
      };
      expect([actual, model.cut], path).toEqual([expected, undefined]);
      expect(model.transitions, path).toMatchObject(transitions ?? {});
    }
  });

  test('the faults of the maintained models are errors, nothing else is, and the sound ones run', async () => {
    const { call } = await newApp(sqlite);
    for (const [path, { likelihoodsNotNormalised, transitions }] of expectedFiles().filter(([name]) =>
      name.startsWith('models/'),
    )) {
      const faults = [
        ...likelihoodsNotNormalised.map((name) => `GNN-E101 Each column of ${name} `),
        ...Object.entries(transitions).flatMap(([name, { ordersAgree }]) =>
          ordersAgree === null ? `GNN-E103 ${name} ` : [],
        ),
        ...(path.includes('hierarchical') ? ['GNN-E002 The value of C_level2 '] : []),
      ];
      const { diagnostics } = await call('validate_gnn_content', { content: read(path) });
      const errors = diagnostics
        .filter(({ severity }) => severity === 'error')
        .map(({ code, message }) => `${code} ${message}`);
      expect(errors, path).toEqual(faults.map((fault) => expect.stringContaining(fault)));
      const ambiguous = Object.values(transitions).filter(({ ordersAgree }) => ordersAgree === false);
      expect(
        diagnostics.filter(({ code }) => code === 'GNN-W101'),
        path,
      ).toHaveLength(ambiguous.length);
      expect(
        (await call('execute_gnn_model', { content: read(path), steps: 3, normalize: faults.length > 0, brief: true }))
          .steps,
        path,
      ).toHaveLength(3);
    }
  });

  test("the six reference runs have pymdp's numbers", async () => {
    const { call } = await newApp(sqlite);
    const { cases } = JSON.parse(read('pymdp-reference.json'));
    expect(cases).toHaveLength(6);
    for (const { id, file, habit, model, policyLen, gamma, bLiteralOrder, policies, steps } of cases) {
      const overridden = read(file)
        .replace(/^E\[\d+/m, `E[${model.E?.length}`)
        .replace(/^E=.*/m, `E=[${model.E}]`);
      const args = {
        content: habit.startsWith('overridden') ? overridden : read(file),
        policyLength: policyLen,
        gamma,
      };
      const observations = steps.map(({ observation }) => observation);
      // Rounding decides ties, so the run follows the recorded actions, which must be among its own best.
      const run = await call('execute_gnn_model', {
        ...args,
        observations,
        actions: steps.map(({ action }) => action),
      });
      expectClose(run, { policies, steps }, 1e-9, id);
      expect(Object.values(run.transitions)[0].order).toBe(bLiteralOrder);
      for (const { action, tiedActions, policyPosterior } of run.steps) {
        const [best] = policies[policyPosterior.indexOf(Math.max(...policyPosterior))];
        expect([best, ...tiedActions], id).toContainEqual(action);
      }
    }
  });
});
