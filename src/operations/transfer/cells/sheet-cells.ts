/** A workbook's number with a fraction or a format. Its decimal mark is in no doubt, and a text field takes it as it is shown. */
export class SheetNumber {
  constructor(
    readonly digits: string,
    readonly isPercent: boolean,
    readonly show: () => string,
  ) {}

  /** As the name of a record: `00123` and `C-123` as they are shown, but `1,234.00` as 1234. */
  toString(): string {
    const shown = this.show();
    return /^[1-9][\d,. ]*$/.test(shown) ? this.digits : shown;
  }
}

/** A workbook's cell that has no value to load. It is a fault only in a column that is loaded. */
export class FaultyCell {
  constructor(
    readonly shown: string,
    readonly cause: string,
    readonly advice: string,
  ) {}

  toString(): string {
    return this.shown;
  }
}

export type SheetCell = string | SheetNumber | FaultyCell;
