import { availableParallelism, freemem, totalmem } from 'node:os';
import { ModelwrightError } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { configuredEndpoint, ping } from './explain/llm.js';
import { PYTHON_VARIABLE, runProgram, runPython } from './render/programs.js';

const PROBE_SECONDS = 15;

// Finding a package is much quicker than importing it. Only pymdp 1.x has a `legacy` folder.
const PYMDP_PROBE = `
import importlib.metadata, importlib.util, os, sys
missing = [name for name in ("pymdp", "jax") if not importlib.util.find_spec(name)]
if missing:
    sys.exit("No module named " + missing[0])
if not os.path.isdir(os.path.join(os.path.dirname(importlib.util.find_spec("pymdp").origin), "legacy")):
    sys.exit("pymdp is older than 1.0")
print(next((found.version for found in importlib.metadata.distributions(name="inferactively-pymdp")), "1.x"))
`;

async function probe(neededFor: string, look: () => Promise<object>): Promise<object> {
  try {
    return { available: true, ...(await look()), neededFor };
  } catch (error) {
    if (!(error instanceof ModelwrightError)) throw error;
    return { available: false, problem: error.message, ...(error.hint && { hint: error.hint }), neededFor };
  }
}

/** Looks for the optional programs. Checking, running, drawing and exporting need none of them. */
export async function diagnose(signal?: AbortSignal): Promise<object> {
  const limits = { seconds: PROBE_SECONDS, signal };
  const version = async (output: Promise<string>): Promise<object> => ({
    version: (await output).trim().split(' ').at(-1),
  });
  const [python, pymdp, julia, llm] = await Promise.all([
    probe(`execute_pymdp_simulation; ${PYTHON_VARIABLE} names it`, () =>
      version(runPython('import platform; print(platform.python_version())', limits)),
    ),
    probe('execute_pymdp_simulation', () => version(runPython(PYMDP_PROBE, limits))),
    probe('running a rendered RxInfer.jl model yourself', () =>
      version(runProgram('Julia', 'julia', ['--version'], limits)),
    ),
    probe('analyze_gnn_with_llm', async () => {
      const endpoint = configuredEndpoint();
      await ping(endpoint, signal);
      return { provider: endpoint.provider, host: endpoint.base.host, model: endpoint.model };
    }),
  ]);
  const { platform, arch, versions } = process;
  const system = {
    modelwright: VERSION,
    node: versions.node,
    platform,
    arch,
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    freeMemoryBytes: freemem(),
  };
  return { system, python, pymdp, julia, llm };
}
