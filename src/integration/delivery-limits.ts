const [MINUTE, HOUR] = [60_000, 3_600_000];

/** `docs/mail.md` gives the same figures to users. */
export const DELIVERY_LIMITS = {
  recipients: 100,
  addressCharacters: 10_000,
  subjectCharacters: 2000,
  /** Of a mail's text and HTML together, and of a webhook's data. */
  bodyCharacters: 400_000,
  attachments: 50,
  attachmentMib: 25,
  /** Of mails, and of webhooks. */
  perUser: { failures: 5000, windowMs: HOUR },
  perGuest: { failures: 50, windowMs: HOUR },
  mailsAtOnce: 3,
  staleDays: 3,
  /** Both end after about two days, and so before a message is stale. */
  mailRetry: { attempts: 17, delayMs: MINUTE, longestDelayMs: 6 * HOUR },
  webhookRetry: { attempts: 20, delayMs: 5000, longestDelayMs: 6 * HOUR },
  mailMs: 5 * MINUTE,
  smtpAnswerMs: MINUTE,
} as const;
