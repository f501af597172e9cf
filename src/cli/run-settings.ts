import { type Command, Option } from 'commander';
import { log } from '../common/log.js';
import type { MailSettings, RunSettings, S3Settings } from '../common/run-settings.js';

const splitList = (text: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...text.split(/[\s,]+/).filter(Boolean),
];

const LOG_LEVELS = {
  trace: 'debug',
  debug: 'debug',
  info: 'info',
  warning: 'warn',
  error: 'error',
  critical: 'error',
} as const;

export function addRunSettings(program: Command): void {
  const options = [
    new Option('--allow-outbound <hosts>', 'hosts that actions may send requests to, with commas between them')
      .env('MODELWRIGHT_ALLOW_OUTBOUND')
      .argParser(splitList),
    new Option('--files <folder>', 'the one folder that the file blocks of flows may use').env('MODELWRIGHT_FILES'),
    new Option('--s3 <url>', 'keep the contents of file documents in this bucket').env('MODELWRIGHT_S3'),
    new Option('--smtp <url>', 'the mail server, such as smtp://mail.example.com').env('MODELWRIGHT_SMTP'),
    new Option('--mail-from <address>', 'who mail is from').env('MODELWRIGHT_MAIL_FROM'),
    new Option('--allow-mail <recipients>', 'the only addresses and domains that get mail (default: all)')
      .env('MODELWRIGHT_ALLOW_MAIL')
      .argParser(splitList),
    new Option('--clock <moment>', "stop the application's clock at this date or time").env('MODELWRIGHT_CLOCK'),
    new Option('--statement-timeout <seconds>', 'stop a query that runs longer (default: 30)')
      .env('MODELWRIGHT_STATEMENT_TIMEOUT')
      .argParser(Number),
  ];
  for (const option of options) program.addOption(option);
}

/** The credentials have no flags, because other users can see a command line. */
const s3At = (url: string, { env } = process): S3Settings => ({
  url,
  region: env.MODELWRIGHT_S3_REGION,
  accessKeyId: env.MODELWRIGHT_S3_ACCESS_KEY_ID ?? '',
  secretAccessKey: env.MODELWRIGHT_S3_SECRET_ACCESS_KEY ?? '',
});

interface MailFlags {
  readonly smtp?: string;
  readonly mailFrom?: string;
  readonly allowMail?: string[];
}

function mailOf({ smtp: url, mailFrom: from = '', allowMail }: MailFlags, { env } = process): MailSettings | undefined {
  const [user, password] = [env.MODELWRIGHT_SMTP_USER, env.MODELWRIGHT_SMTP_PASSWORD];
  return url ? { url, from, user, password, allowRecipients: allowMail } : undefined;
}

export function runSettingsOf(command: Command): RunSettings {
  const { allowOutbound, files, clock, statementTimeout, s3, verbose } = command.optsWithGlobals<
    Omit<RunSettings, 's3'> & { s3?: string; verbose?: true }
  >();
  return {
    allowOutbound,
    files,
    s3: s3 ? s3At(s3) : undefined,
    mail: mailOf(command.optsWithGlobals()),
    clock,
    statementTimeout,
    log({ level, node, message }) {
      // A message may hold a user's text, which must not fake a log line or control the terminal.
      const line = `${level} ${node}: ${message}`.replace(/\p{Cc}/gu, (control) =>
        JSON.stringify(control).slice(1, -1),
      );
      if (verbose || LOG_LEVELS[level] !== 'debug') log(line, { level: LOG_LEVELS[level] });
    },
  };
}
