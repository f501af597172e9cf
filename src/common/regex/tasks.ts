// What is done with a regular expression that may be slow. Arguments and results are plain data, so a worker can do it.

/** Where a pattern is found in one text. */
export interface Found {
  /** The first match in the whole text, which may span lines. */
  readonly first?: { readonly index: number; readonly text: string };
  /** By the index of each line that matches: the column. */
  readonly columns: Map<number, number>;
}

const TASKS = {
  test: (regex: RegExp, text: string): boolean => regex.test(text),

  /** The replacement is plain text. Returns only the length of a result that is longer than `longest`. */
  replace(regex: RegExp, text: string, replacement: string, longest: number): string | number {
    let { length } = text;
    const result = text.replace(regex, (matched) => {
      if (length <= longest) length += replacement.length - matched.length;
      return length <= longest ? replacement : '';
    });
    return length <= longest ? result : length;
  },

  /** With `byLine`, lines are searched even if the text as a whole has no match. */
  find: (regex: RegExp, texts: readonly string[], byLine: boolean): Found[] =>
    texts.map((text) => {
      const match = byLine ? null : regex.exec(text);
      const columns = new Map<number, number>();
      for (const [index, line] of match || byLine ? text.split('\n').entries() : []) {
        const column = line.search(regex);
        if (column >= 0) columns.set(index, column);
      }
      return { first: match ? { index: match.index, text: match[0] } : undefined, columns };
    }),
};

export type TaskName = keyof typeof TASKS;
export type Arguments<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>;
export type Result<Name extends TaskName> = ReturnType<(typeof TASKS)[Name]>;

export const runTask = <Name extends TaskName>(name: Name, args: Arguments<Name>): Result<Name> =>
  (TASKS[name] as (...args: unknown[]) => Result<Name>)(...args);
