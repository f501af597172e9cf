import { extend } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Caller } from '../../core/index.js';
import { FILE_LIMITS, type NamedFile, offeredFile, readTicket, stageUpload, writeTicket } from '../../files/index.js';
import { type Authenticate, presented } from '../guards/authenticate.js';
import { clientName, type Serving } from '../mcp.js';
import { type HttpContext, json, refusal, wrongMethod } from '../responses.js';
import { sendFile } from './download.js';
import { etagOf } from './etag.js';
import { Refused, responseTo } from './refusal.js';
import { Transfers } from './transfers.js';
import { bodyOf, checkUpload, conditionOf } from './upload.js';

/** Under `--web`: who a request without a key comes from, if its cookies say. */
export type VisitorOf = (c: HttpContext) => Promise<Caller | Response | undefined>;

const loadAccess = () => import('../../records/files/access.js');
const NO_STORE = { 'cache-control': 'no-store' };

const BAD_ADDRESS = {
  code: 'UNAUTHENTICATED',
  message: 'The address has expired, or is not for this file and method.',
  hint: 'get_file and put_file give a new one.',
};

/** `/files`. `docs/files.md` describes its requests. */
export class FileRoutes {
  readonly #serving: Serving;
  readonly #authenticate: Authenticate;
  readonly #uploads = new Transfers('uploads', FILE_LIMITS.uploads, FILE_LIMITS.uploadsPerUser);
  readonly #downloads = new Transfers('downloads', FILE_LIMITS.downloads, FILE_LIMITS.downloadsPerUser);

  constructor(serving: Serving, authenticate: Authenticate) {
    this.#serving = serving;
    this.#authenticate = authenticate;
  }

  /**
   * The path at which a request needs no header. It holds this request's credential, encrypted, and that is judged anew
   * at each use. So it ends with any kind of access.
   */
  async pathFor(c: HttpContext, recordId: string, method: 'GET' | 'PUT'): Promise<string> {
    const [{ database }, credential] = [this.#serving.runtime, presented(c)];
    if (!credential) return `/files/${recordId}`;
    const token = await writeTicket(database, 'address', { recordId, method, credential }, FILE_LIMITS.addressMs);
    return `/files/${recordId}?token=${token}`;
  }

  async handle(c: HttpContext, visitorOf?: VisitorOf): Promise<Response> {
    const [id, method] = [c.req.param('id'), c.req.method === 'HEAD' ? 'GET' : c.req.method];
    const allowed = id === undefined ? ['POST'] : ['GET', 'HEAD', 'PUT'];
    if (!allowed.includes(method)) return wrongMethod(allowed.join(', '));
    try {
      const credential = await this.#credentialOf(c, id, method);
      const callerOf = (): Promise<Caller> => this.#callerOf(c, method, credential, visitorOf);
      const caller = await callerOf();
      if (id !== undefined && method === 'GET') return await this.#get(c, caller, id);
      checkUpload(c);
      const end = this.#uploads.start(caller);
      return await (id === undefined ? this.#stage(c, caller) : this.#put(c, caller, id, callerOf)).finally(end);
    } catch (error) {
      return responseTo(error);
    }
  }

  async #credentialOf(c: HttpContext, id: string | undefined, method: string): Promise<string | undefined> {
    const token = c.req.query('token');
    if (token === undefined) return presented(c);
    const ticket = await readTicket(this.#serving.runtime.database, 'address', token);
    if (ticket && ticket.recordId === id && ticket.method === method) return ticket.credential;
    throw new Refused(refusal(401, BAD_ADDRESS));
  }

  async #callerOf(c: HttpContext, method: string, credential?: string, visitorOf?: VisitorOf): Promise<Caller> {
    const visitor = credential === undefined ? await visitorOf?.(c) : undefined;
    const caller = visitor ?? (await this.#authenticate(c, credential));
    if ('headers' in caller) throw new Refused(caller);
    if (method !== 'GET' && this.#serving.dispatcher.readOnly)
      throw new ModelwrightError('READ_ONLY', 'This server is read-only.');
    const scope = method === 'GET' ? 'data:read' : 'data:write';
    if (!caller.scopes.includes(scope)) throw new ModelwrightError('FORBIDDEN', `This needs the ${scope} scope.`);
    // A key must not reach files on a server that gives it no records.
    if (!visitor && !this.#serving.dispatcher.serves(method === 'GET' ? 'get_file' : 'put_file'))
      throw new ModelwrightError('FORBIDDEN', 'This server does not serve the data toolset.');
    const client = caller.client ?? clientName(undefined, c.req.header('user-agent'));
    return extend(caller, { client, tool: 'put_file' });
  }

  async #get(c: HttpContext, caller: Caller, id: string): Promise<Response> {
    const { runtime } = this.#serving;
    const { fileToRead } = await loadAccess();
    const file = await runtime.read(caller, (session) =>
      id === 'offered' ? offeredFile(session, c.req.query('ticket') ?? '') : fileToRead(session, id),
    );
    return this.send(c, caller, file);
  }

  /** It checks no rights. */
  async send(c: HttpContext, caller: Caller, file: NamedFile): Promise<Response> {
    const { context } = await this.#serving.runtime.files();
    return sendFile(c, context, file, () => this.#downloads.start(caller));
  }

  async #put(c: HttpContext, caller: Caller, id: string, currentCaller: () => Promise<Caller>): Promise<Response> {
    const { putFile } = await import('../../runtime/put-file.js');
    const contents = await putFile(this.#serving.runtime, caller, {
      recordId: id,
      name: c.req.query('name'),
      expect: conditionOf(c),
      open: () => bodyOf(c),
      currentCaller,
    });
    return json({ id, size: contents.size, sha256: contents.hash }, 200, { ...NO_STORE, etag: etagOf(contents) });
  }

  async #stage(c: HttpContext, caller: Caller): Promise<Response> {
    const [{ runtime }, name] = [this.#serving, c.req.query('name')];
    const { checkStaging } = await loadAccess();
    await runtime.read(caller, (session) => checkStaging(session, name));
    return json(await stageUpload(await runtime.files(), caller, bodyOf(c), name ?? null), 201, NO_STORE);
  }
}
