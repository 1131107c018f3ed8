/** Bytes that grow at the end. Hot loops may write to `bytes` or `view` themselves, after `reserve`. */
export class ByteBuilder {
  bytes = Buffer.allocUnsafeSlow(1 << 16);
  view = new DataView(this.bytes.buffer);
  size = 0;

  reserve(count: number): void {
    if (this.size + count <= this.bytes.length) return;
    const grown = Buffer.allocUnsafeSlow(Math.max(this.size + count, this.bytes.length * 2));
    this.bytes.copy(grown, 0, 0, this.size);
    this.bytes = grown;
    this.view = new DataView(grown.buffer);
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    this.size += this.bytes.write(text, this.size);
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.size);
    this.size += bytes.length;
  }

  /** Empties the builder, and gives a copy of what it held. */
  take(): Uint8Array {
    const taken = new Uint8Array(this.bytes.subarray(0, this.size));
    this.size = 0;
    return taken;
  }
}
