const SAMPLE_RATE = 22_050;
export const BEAT_SECONDS = 0.25;

const BEAT = Math.round(SAMPLE_RATE * BEAT_SECONDS);
const FADE = Math.round(SAMPLE_RATE * 0.015);
const TREMOLO_HERTZ = 24;
const HEADER_BYTES = 44;
const PEAK = 0.8 * 32_767;

/** A quarter of a second of sound. The tones' loudness adds up to 1 at most. */
export interface Beat {
  readonly tones: readonly { readonly hertz: number; readonly loudness: number }[];
  /** From 0, steady, to 1. */
  readonly tremolo: number;
}

function header(dataBytes: number): Buffer {
  const bytes = Buffer.alloc(HEADER_BYTES);
  bytes.write('RIFF', 0);
  bytes.writeUInt32LE(HEADER_BYTES - 8 + dataBytes, 4);
  bytes.write('WAVEfmt ', 8);
  bytes.writeUInt32LE(16, 16); // the size of this chunk
  bytes.writeUInt16LE(1, 20); // PCM
  bytes.writeUInt16LE(1, 22); // channels
  bytes.writeUInt32LE(SAMPLE_RATE, 24);
  bytes.writeUInt32LE(SAMPLE_RATE * 2, 28); // bytes a second
  bytes.writeUInt16LE(2, 32); // bytes a sample
  bytes.writeUInt16LE(16, 34); // bits a sample
  bytes.write('data', 36);
  bytes.writeUInt32LE(dataBytes, 40);
  return bytes;
}

function samplesOf({ tones, tremolo }: Beat): Buffer {
  const bytes = Buffer.alloc(BEAT * 2);
  for (let at = 0; at < BEAT; at++) {
    const turn = (2 * Math.PI * at) / SAMPLE_RATE;
    let level = 0;
    for (const { hertz, loudness } of tones) level += loudness * Math.sin(hertz * turn);
    // Each beat fades in and out, or its edges would click.
    const envelope =
      Math.min(1, at / FADE, (BEAT - at) / FADE) * (1 - tremolo * Math.sin((TREMOLO_HERTZ * turn) / 2) ** 2);
    bytes.writeInt16LE(Math.round(PEAK * level * envelope), at * 2);
  }
  return bytes;
}

/** Yields the header, then one beat at a time, so that a player can start before the rest is generated. */
export function* wavChunks(beats: readonly Beat[]): Generator<Buffer> {
  yield header(beats.length * BEAT * 2);
  for (const beat of beats) yield samplesOf(beat);
}

export const toWav = (beats: readonly Beat[]): Buffer => Buffer.concat([...wavChunks(beats)]);
