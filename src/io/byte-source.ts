/** Bytes with a name: a local file, standard input or something remote. */
export interface ByteSource {
  /** As the user knows it, for messages and positions. */
  name: string;
  /** The absolute path of a local file, which any thread may open for itself. */
  path?: string;
  sizeInBytes?: number;
  /** All bytes from the start. Standard input gives them once. */
  stream(): AsyncIterable<Uint8Array>;
  /** Absent where there is no random access. Gives fewer bytes only at the end. */
  read?(offsetInBytes: number, lengthInBytes: number): Promise<Uint8Array>;
}
