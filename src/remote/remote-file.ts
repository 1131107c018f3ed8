// A file behind a URL: read by ranges, and resumed where a connection drops.
import { InputError } from "../contracts/errors";
import { ConnectionLost, type Reply, type RequestOptions, Retries, request, statusError } from "./http";

export interface RemoteFileOptions extends RequestOptions {
  /** Explains a refusal better than its status does. */
  explain?(reply: Reply): InputError;
}

export class RemoteFile {
  /** Known after the first reply, if the server says it. */
  sizeInBytes?: number;
  servesRanges = false;
  /** The ETag or the time of the last change. */
  version?: string;
  /** Where the last redirect led. The Hub counts requests to itself, and not those to its storage. */
  private direct?: string;

  constructor(
    readonly url: string,
    private readonly options: RemoteFileOptions,
  ) {}

  /** Learns the size. It asks for one byte, since a signed link allows no HEAD. */
  async probe(): Promise<void> {
    (await this.open(0, 1)).discard();
  }

  /** The bytes from `start` up to `end` or to the end of the file. */
  async *bytes(start = 0, end = Infinity): AsyncGenerator<Uint8Array> {
    const retries = new Retries(this.url, this.options);
    for (let offset = start; offset < Math.min(end, this.sizeInBytes ?? Infinity); ) {
      const reply = await this.open(offset, end);
      if (reply.status === 416) return reply.discard();
      try {
        // A server that ignores the range sends all, and what we have already is passed over.
        let position = reply.status === 206 ? Number(/\d+/.exec(reply.headers.get("content-range") ?? "")) : 0;
        if (position > offset) throw new ConnectionLost("the server sent another range than was asked for");
        for await (const piece of reply.body) {
          const wanted = piece.subarray(offset - position, end - position);
          position += piece.length;
          if (wanted.length === 0) continue;
          offset += wanted.length;
          retries.reset();
          yield wanted;
          if (offset >= end) return;
        }
        if (offset >= (this.sizeInBytes ?? 0)) return;
        throw new ConnectionLost("the download ended early");
      } catch (error) {
        await retries.afterError(error);
      } finally {
        reply.discard();
      }
    }
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    const pieces: Uint8Array[] = [];
    for await (const piece of this.bytes(offset, offset + length)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  private async open(start: number, end: number): Promise<Reply> {
    const range = `bytes=${start}-${end === Infinity ? "" : end - 1}`;
    const options = { ...this.options, headers: { range, "accept-encoding": "identity" } };
    const reply = await request(this.direct ?? this.url, options);
    if (reply.status === 200 || reply.status === 206 || reply.status === 416) {
      this.direct = reply.url;
      this.learn(reply);
      return reply;
    }
    reply.discard();
    if (this.direct === undefined || this.direct === this.url)
      throw this.options.explain?.(reply) ?? statusError(reply, this.url);
    // A signed link has expired.
    this.direct = undefined;
    return this.open(start, end);
  }

  private learn(reply: Reply): void {
    const { status, headers } = reply;
    const whole = headers.has("content-encoding") ? null : headers.get("content-length");
    const sizeText = status === 200 ? whole : /\/(\d+)$/.exec(headers.get("content-range") ?? "")?.[1];
    const size = sizeText ? Number(sizeText) : undefined;
    const version = headers.get("etag") ?? headers.get("last-modified") ?? undefined;
    const differs = (before: unknown, now: unknown): boolean =>
      before !== undefined && now !== undefined && before !== now;
    if (differs(this.sizeInBytes, size) || differs(this.version, version)) {
      reply.discard();
      throw new InputError({
        code: "input-changed",
        message: "The file changed on the server while the job read it.",
        fix: "Run the job again.",
        at: { file: this.url },
      });
    }
    this.servesRanges = status !== 200;
    this.sizeInBytes ??= size;
    this.version ??= version;
  }
}
