// Texts that make many tokens. The tests hold their counts, so the order of the draws must not change.

let seed = 1;
function below(bound) {
  seed = (seed * 48271) % 2147483647;
  return seed % bound;
}

const many = (count, make, glue = '') => Array.from({ length: count }, make).join(glue);
const drawn = (count, letters) => many(count, () => letters[below(letters.length)]);
const script = (first, last) => many(2000, () => String.fromCodePoint(first + below(last - first + 1)));
const uuid = () => [8, 4, 4, 4, 12].map((count) => drawn(count, '0123456789abcdef')).join('-');

export const SAMPLES = {
  digits: drawn(3000, '0123456789'),
  amounts: many(500, () => (below(99_999) / 100).toFixed(2), ' '),
  dates: many(200, () => new Date(below(2e9) * 1000).toISOString(), ' '),
  uuids: many(100, uuid, ' '),
  base64: Buffer.from(Array.from({ length: 3000 }, () => below(256))).toString('base64'),
  letters: script(0x61, 0x7a),
  ascii: script(0x20, 0x7e),
  controls: script(0x01, 0x1f),
  russian: script(0x410, 0x44f),
  arabic: script(0x621, 0x64a),
  devanagari: script(0x900, 0x97f),
  thai: script(0xe01, 0xe5b),
  cherokee: script(0x13a0, 0x13f4),
  kana: script(0x3041, 0x30ff),
  han: script(0x4e00, 0x9fff),
  hangul: script(0xac00, 0xd7a3),
  hieroglyphs: script(0x13000, 0x13400),
  emoji: script(0x1f300, 0x1faff),
};
