import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { onTestFinished } from 'vitest';

/** An OAuth issuer on loopback. It publishes its metadata and keys, and the test signs the tokens. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const issuer = `${origin}/tenant`;
  const sign = (claims, key = privateKey, alg = 'ES256') =>
    new SignJWT({ iss: issuer, exp: Math.floor(Date.now() / 1000) + 300, ...claims })
      .setProtectedHeader({ alg, kid: 'one' })
      .sign(key);
  const state = { issuer, sign, isDown: false };
  const documents = {
    '/tenant/.well-known/openid-configuration': {
      issuer,
      jwks_uri: `${origin}/keys`,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
      subject_types_supported: ['public'],
      id_token_signing_alg_values_supported: ['ES256'],
    },
    '/keys': { keys: [{ ...(await exportJWK(publicKey)), kid: 'one' }] },
  };
  server.on('request', ({ url }, response) => {
    const found = !state.isDown && documents[url];
    response.writeHead(found ? 200 : 404).end(found ? JSON.stringify(found) : '');
  });
  return state;
}
