/** A file that is made from a model. */
export interface Artifact {
  /** Safe as a file's name on any system. */
  readonly name: string;
  readonly content: string | Uint8Array;
}

/** A name that is safe in a path and in a URL. */
export function slugOf(name: string): string {
  const slug = name.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-|-$/g, '');
  const short = [...slug].slice(0, 48).join('') || 'model';
  // Windows reserves these names for devices, whatever the extension.
  return /^(?:con|prn|aux|nul|com\d|lpt\d)$/i.test(short) ? `${short}_` : short;
}

/** Gives out slugs that are unique even when case is ignored. */
export class Slugs {
  readonly #taken: Set<string>;

  constructor(reserved: readonly string[] = []) {
    this.#taken = new Set(reserved);
  }

  claim(name: string): string {
    const base = slugOf(name);
    let slug = base;
    for (let number = 2; this.#taken.has(slug.toLowerCase()); number++) slug = `${base}-${number}`;
    this.#taken.add(slug.toLowerCase());
    return slug;
  }
}
