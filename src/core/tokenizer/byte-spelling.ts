/** Byte-level vocabularies spell each byte as one printable character: a space is `Ġ`. Indexed by byte. */
export const characterOfByte: string[] = [];
/** Indexed by UTF-16 unit; -1 or undefined for a character that spells no byte. */
export const byteOfCharacter = new Int16Array(324).fill(-1);

for (let byte = 0, spare = 256; byte < 256; byte++) {
  const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  const code = printable ? byte : spare++;
  characterOfByte.push(String.fromCharCode(code));
  byteOfCharacter[code] = byte;
}

/** The bytes that a byte-level token spells. A token with any other character stands for its own text. */
export function spelledBytes(token: string): Uint8Array {
  const bytes = new Uint8Array(token.length);
  for (let index = 0; index < token.length; index++) {
    const byte = byteOfCharacter[token.charCodeAt(index)] ?? -1;
    if (byte < 0) return Buffer.from(token);
    bytes[index] = byte;
  }
  return bytes;
}

/** SentencePiece's name for a byte that no piece covers: `<0x0A>`. */
export function fallbackToken(byte: number): string {
  return `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
}

export function fallbackByte(token: string): number | undefined {
  return token.length === 6 && /^<0x[0-9A-Fa-f]{2}>$/.test(token) ? Number.parseInt(token.slice(3, 5), 16) : undefined;
}

/** A text's bytes in the byte-level alphabet. */
export function spell(text: string): string {
  let spelled = "";
  for (const byte of Buffer.from(text)) spelled += characterOfByte[byte];
  return spelled;
}
