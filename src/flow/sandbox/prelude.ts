/**
 * The first code to run in every sandbox. It evaluates to a function that takes the host callback, a script, the name
 * of an entry point and its argument. Only JSON text passes in either direction.
 */
export const PRELUDE = `(function (ask, load, entry, argument) {
  'use strict';
  const { parse, stringify } = JSON;
  const fault = (parts) => Object.assign(new Error(parts.message), parts);
  const host = (name) => (...values) => {
    const reply = parse(ask(stringify({ name, values })));
    if (reply.error) throw fault(reply.error);
    return reply.value;
  };
  const raise = (code, message, node, hint) => { throw fault({ code, message: message || code, hint }); };

  for (const name of ['Packages', 'java', 'javax', 'com', 'org', 'JavaImporter', 'importClass', 'importPackage']) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => host('java')(name),
      set: (value) => Object.defineProperty(globalThis, name, { value, writable: true }),
    });
  }
  const props = (node) => Object.assign({}, node, node && node.props);
  globalThis.flowSummary = {
    prop: (node, key) => props(node)[key],
    text: (value) => (value === undefined || value === null ? '' : typeof value === 'object' ? stringify(value) : String(value)),
    output: (node, text) => (props(node).out ? text + ' -> ' + props(node).out : text),
  };

  const libraries = new Map();
  const ctx = {
    props,
    raise,
    literal: (value) => value,
    throwFlow: (parts) => { throw fault(Object.assign({ code: 'FLOW_THROW', message: 'The block failed.' }, parts)); },
    input: (parts, fallback) => (parts && parts.value !== undefined ? ctx.template(parts.value) : fallback),
    readObjectPath: (value, path) =>
      (String(path === undefined ? '' : path).match(/[^.[\\]"']+/g) || [])
        .reduce((owner, key) => (owner !== undefined && owner !== null && Object.hasOwn(Object(owner), key) ? owner[key] : undefined), value),
    lib(name) {
      if (!libraries.has(name)) libraries.set(name, (0, eval)(host('lib')(name)));
      return libraries.get(name);
    },
    compileExpr: (stored) => () => ctx.expr(stored),
    get stopped() { return host('stopped')(); },
    scopes: {},
  };
  // Values cross as copies, so an assignment to a scope, or to one of its keys, is sent back.
  const writingThrough = (name, scope) => new Proxy(scope, {
    set(target, key, value) {
      ctx.write(name + '[' + stringify(key) + ']', value);
      return Reflect.set(target, key, value);
    },
  });
  for (const name of ['input', 'config', 'local', 'result', 'current', 'request']) {
    Object.defineProperty(ctx.scopes, name, {
      enumerable: true,
      get() {
        const scope = ctx.read(name);
        return scope instanceof Object && (name === 'local' || name === 'result') ? writingThrough(name, scope) : scope;
      },
      set: (value) => void host('setScope')(name, value),
    });
  }
  for (const name of ['expr', 'template', 'render', 'read', 'write', 'runNodes', 'callBlock', 'runAs', 'returnValue', 'createHandle', 'handleValue'])
    ctx[name] = host(name);
  const log = (...parts) => void host('callBlock')('log', { message: parts.map(flowSummary.text).join(' ') });
  globalThis.console = { log, info: log, warn: log, error: log };

  function hooks(body, node) {
    const facts = { writes: [] };
    const add = (path, more) => void (typeof path === 'string' && facts.writes.push(Object.assign({ path }, more)));
    const known = {
      props,
      addPath: (path) => add(path),
      addSchema: (path, schema) => add(path, { schema }),
      addSameSchema: (path, sameAs) => add(path, { sameAs }),
    };
    if (body.displayName) facts.displayName = String(body.displayName(node));
    if (body.analyze) body.analyze(new Proxy(known, { get: (target, key) => target[key] || (() => undefined) }), node);
    return facts;
  }

  try {
    const body = load();
    const node = parse(argument);
    if (typeof body !== 'object' || body === null) raise('INVALID_BLOCK', 'The script must give an object.');
    if (entry === 'load') return stringify({ value: Object.keys(body) });
    if (entry === 'hooks') return stringify({ value: node.map((one) => hooks(body, one)) });
    if (typeof body.run !== 'function') raise('INVALID_BLOCK', 'The script must give an object with run(ctx, node).');
    const value = body.run(ctx, node);
    if (value instanceof Promise) raise('INVALID_BLOCK', 'run cannot be async: ctx already waits for what it calls.');
    return stringify({ value });
  } catch (error) {
    const { name, code, message, hint, status, details, stack } = error instanceof Object ? error : { message: String(error) };
    return stringify({ error: { name, code, message, hint, status, details, stack } });
  }
})`;
