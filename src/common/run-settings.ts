// The library exports these types, so they import nothing.

/**
 * Stands in for a Java action. Arguments and result are JSON, as in the record tools, and an object is its members.
 * An exception is an error of the activity. A dry run stops before the call, and a run never repeats it.
 */
export type JavaAction = (args: Record<string, unknown>, context: { readonly user: string }) => unknown;

export interface LogEntry {
  readonly level: 'trace' | 'debug' | 'info' | 'warning' | 'error' | 'critical';
  readonly node: string;
  readonly message: string;
}

/** An S3-compatible store for the contents of files. */
export interface S3Settings {
  /** Of the bucket, or of a prefix in it: `https://s3.eu-west-1.amazonaws.com/bucket/prefix`. */
  readonly url: string;
  /** By default the one in the URL, or else `us-east-1`. */
  readonly region?: string;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

/** The SMTP server through which all mail goes. */
export interface MailSettings {
  /** `smtp://HOST[:PORT]` requires STARTTLS, `smtps://` starts with TLS, and `smtp+insecure://` has none. */
  readonly url: string;
  /** Such as `Shop <shop@example.com>`. */
  readonly from: string;
  readonly user?: string;
  readonly password?: string;
  /** Such as `ann@example.com`, `example.com` or `*.example.com`. Anyone by default. */
  readonly allowRecipients?: readonly string[];
  /** The certificates to trust, in PEM, in place of the usual authorities. */
  readonly ca?: string;
}

/** What the owner lets actions do. No tool can change it. */
export interface RunSettings {
  /** The hosts that actions may send requests to, such as `api.example.com` or `*.example.com:8443`. None by default. */
  readonly allowOutbound?: readonly string[];
  /** The only folder that the file blocks of flows can use. None by default. */
  readonly files?: string;
  /** Where the contents of file documents go. By default they stay in the workspace. */
  readonly s3?: S3Settings;
  /** Without it, mail waits in the workspace. */
  readonly mail?: MailSettings;
  /** Stops the application's clock at this moment, for tests. */
  readonly clock?: string | Date;
  /** The seconds that one statement of the database may run. 30 by default. */
  readonly statementTimeout?: number;
  /** By the Java action's qualified name. */
  readonly javaActions?: Readonly<Record<string, JavaAction>>;
  /** Takes what actions log, which no caller sees. */
  readonly log?: (entry: LogEntry) => void;
}
