/** Whether an author may set this header of a mail. The others say who it is from or for, or how it is read. */
export const isOwnHeader = (name: string): boolean =>
  /^((X|List)(-[a-z\d]+){1,10}|In-Reply-To|References|Importance|Priority|Sensitivity|Precedence|Auto-Submitted)$/i.test(
    name,
  );

export const OWN_HEADERS =
  'It takes those that start with X- or List-, and In-Reply-To, References, Importance, Priority, Sensitivity, Precedence and Auto-Submitted.';
