// The build gives this to Hono's adapter in place of node:http2, which loads TLS and costs 5 ms at each start.
// The adapter only asks whether a request came by HTTP/2, and our server speaks HTTP/1.1.

export class Http2ServerRequest {}

export const constants = {};
