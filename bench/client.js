// Posts over kept-alive connections. Node's own client costs more than the quickest servers do, and so would set their pace.
import { connect } from 'node:net';

/** A server may close a connection that has been idle for 5 s, and must not do so under a request. */
const LONGEST_IDLE_MS = 4000;

/** Undefined until the last chunk has come. */
function joinChunks(bytes) {
  const chunks = [];
  for (let at = 0, end = bytes.indexOf('\r\n'); end >= 0; end = bytes.indexOf('\r\n', at)) {
    const size = Number.parseInt(bytes.latin1Slice(at, end), 16);
    at = end + size + 4;
    if (at > bytes.length) break;
    if (size === 0) return Buffer.concat(chunks);
    chunks.push(bytes.subarray(end + 2, at - 2));
  }
}

/** Undefined until the whole response has come. */
function bodyOf(bytes) {
  const headEnd = bytes.indexOf('\r\n\r\n');
  if (headEnd < 0) return undefined;
  const length = /^content-length: *(\d+)/im.exec(bytes.latin1Slice(0, headEnd))?.[1];
  const rest = bytes.subarray(headEnd + 4);
  if (length === undefined) return joinChunks(rest);
  return rest.length < Number(length) ? undefined : rest;
}

/** It opens a connection for each request that is in flight. */
export function httpClient(url) {
  const { hostname, port, host, pathname } = new URL(url);
  const [all, idle] = [new Set(), []];

  function open() {
    const socket = connect({ host: hostname, port, noDelay: true });
    const connection = { socket };
    let received;
    socket.on('data', (chunk) => {
      received = received ? Buffer.concat([received, chunk]) : chunk;
      const body = bodyOf(received);
      if (!body) return;
      received = undefined;
      connection.idleSince = performance.now();
      idle.push(connection);
      connection.resolve(body.toString());
    });
    socket.on('error', (error) => connection.reject(error));
    socket.on('close', () => connection.reject(new Error('The server closed the connection')));
    all.add(socket);
    return connection;
  }

  function take() {
    for (let connection = idle.pop(); connection; connection = idle.pop()) {
      if (connection.socket.writable && performance.now() - connection.idleSince < LONGEST_IDLE_MS) return connection;
      connection.socket.destroy();
    }
    return open();
  }

  return {
    /** Gives the response's body. */
    post: ({ headers, body }) =>
      new Promise((resolve, reject) => {
        let head = `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n`;
        for (const name in headers) head += `${name}: ${headers[name]}\r\n`;
        Object.assign(take(), { resolve, reject }).socket.write(`${head}\r\n${body}`);
      }),
    close() {
      for (const socket of all) socket.destroy();
    },
  };
}
