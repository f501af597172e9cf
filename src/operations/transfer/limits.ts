const MIB = 1024 * 1024;

/** `docs/load.md` gives the same figures to users. */
export const LOAD_LIMITS = {
  rowBytes: 32 * MIB,
  linesAboveHeader: 50,
  faults: 100,
  /** Far below the highest id, to leave room for the ids after it. */
  highestKeptId: 10 ** 15,
  sheetBytes: 1024 * MIB,
  /** Of a part of a workbook that is held in memory: its shared strings, its styles or its list of sheets. */
  heldPartBytes: 256 * MIB,
  workbookParts: 10_000,
  /** In a part that lists styles, sheets or other parts. Each takes more memory than its few bytes in the file. */
  listedElements: 2_000_000,
  mergedRanges: 1_000_000,
  /** This one and the next are Excel's own. */
  sheetRows: 1_048_576,
  cellCharacters: 32_767,
} as const;
