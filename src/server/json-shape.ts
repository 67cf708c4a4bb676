// Seven MiB of brackets parse into hundreds of MiB, so a large body is measured before it is parsed.

// The API server refuses objects nested deeper than 10,000, and the review adds a few levels.
const DEPTH_LIMIT = 10_100;
// Containers count twice. Two objects with 100,000 finalizers and their managed fields come to 800,000.
const VALUE_LIMIT = 1_000_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,[]{}');

export function checkShape(json: Buffer): void {
  let depth = 0;
  let values = 0;
  for (let i = 0; i < json.length; i++) {
    const byte = json[i];
    if (byte === QUOTE) {
      for (i++; i < json.length && json[i] !== QUOTE; i++) if (json[i] === BACKSLASH) i++;
    } else if (byte === OPEN_LIST || byte === OPEN_MAP) {
      values += 2;
      if (++depth > DEPTH_LIMIT) throw new Error(`it is nested deeper than ${DEPTH_LIMIT} levels`);
    } else if (byte === CLOSE_LIST || byte === CLOSE_MAP) depth--;
    else if (byte === COMMA) values++;
    if (values > VALUE_LIMIT) throw new Error(`it holds more than ${VALUE_LIMIT} values`);
  }
}
