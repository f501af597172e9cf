import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { scratchFolder } from './engines.js';

export const MAIL_PASSWORD = 'Tq7vX2mLp9Rz4Kd8';

let certificate;

function makeCertificate() {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(scratchFolder(), name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test'.split(' ');
  const files = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert];
  execFileSync('openssl', [...request, ...files], { stdio: 'ignore' });
  return { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
}

/** Joins folded headers and soft line breaks, so that a test can search the text. */
function unfolded(raw) {
  const cut = raw.indexOf('\r\n\r\n');
  return raw.slice(0, cut).replace(/\r\n[ \t]+/g, ' ') + raw.slice(cut).replaceAll('=\r\n', '');
}

/**
 * An SMTP server on loopback, which asks for STARTTLS and a password. `settings` is the library's `mail` for it. Set
 * `onRecipient` or `onMessage` to a function that may give a status with which to refuse.
 */
export async function startMailServer(options = {}) {
  certificate ??= makeCertificate();
  const mail = { received: [], offered: [] };
  const answer = (status, done) => done(status && Object.assign(new Error('No thanks'), { responseCode: status }));
  const server = new SMTPServer({
    ...certificate,
    disableReverseLookup: true,
    closeTimeout: 10,
    onAuth: ({ username, password }, _, done) =>
      password === MAIL_PASSWORD ? done(null, { user: username }) : done(new Error(`Wrong password ${password}`)),
    onRcptTo: ({ address }, _, done) => answer(mail.onRecipient?.(address), done),
    async onData(stream, { envelope, secure }, done) {
      const raw = unfolded(await text(stream));
      const header = (name) => new RegExp(`^${name}: (.*)$`, 'im').exec(raw.split('\r\n\r\n')[0])?.[1];
      const message = { raw, header, secure, to: envelope.rcptTo.map(({ address }) => address) };
      mail.offered.push(message);
      const status = await mail.onMessage?.(message);
      if (!status) mail.received.push(message);
      answer(status, done);
    },
    ...options,
  });
  // A client that distrusts the certificate hangs up.
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${options.secure ? 'smtps' : 'smtp'}://127.0.0.1:${server.server.address().port}`;
  return Object.assign(mail, {
    settings: { url, from: 'Shop <shop@example.com>', user: 'shop', password: MAIL_PASSWORD, ca: certificate.cert },
    close: () => new Promise((resolve) => server.close(resolve)),
  });
}
