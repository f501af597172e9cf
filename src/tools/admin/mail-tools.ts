import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import { shorten } from '../../common/text.js';
import { limit, offset } from '../data/shared.js';
import { leadingThatFit, textThatFits } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';

const fitted = (body: string | undefined): string | undefined =>
  body && shorten(body, textThatFits(body, 0, LIMITS.replyCharacters / 6).length);

export const listMailTool = defineTool({
  name: 'list_mail',
  title: 'List mail',
  toolset: 'admin',
  scope: 'admin',
  effect: 'reads',
  description: "Lists outgoing mail, or shows one that is not yet sent. Only for the workspace's owner.",
  input: argumentsOf({ jobId: z.string().regex(/^\w+$/).optional(), limit, offset }),
  async handle({ jobId, ...page }, { runtime, caller }) {
    const { listMail, readMail } = await import('../../integration/mail/outbox.js');
    return runtime.read(caller, async (session) => {
      if (jobId) {
        const mail = await readMail(runtime, session, jobId);
        return { ...mail, text: fitted(mail.text), html: fitted(mail.html) };
      }
      const found = await listMail(runtime, session, { ...page, limit: page.limit ?? 50 });
      const mail = leadingThatFit(found.mail);
      return { mail, hasMore: found.hasMore || mail.length < found.mail.length };
    });
  },
});
