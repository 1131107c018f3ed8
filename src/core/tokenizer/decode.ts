// The library's decoders drop a leading U+FEFF and count broken bytes otherwise than Rust's.
import { isUtf8 } from "node:buffer";
import { fallbackByte, spelledBytes } from "./byte-spelling";
import { prependSchemeOf, type Step } from "./tokenizer-json";

/** Turns tokens, as the vocabulary spells them, into text. */
export function decodeTokens(decoders: readonly Step[], tokens: string[]): string {
  return decoders.length === 0 ? tokens.join(" ") : decoders.reduce(applyDecoder, tokens).join("");
}

/** The bytes that one token stands for in the middle of a text. */
export function bytesOfToken(decoders: readonly Step[], token: string): Uint8Array {
  let text = token;
  for (const step of decoders) {
    if (step.type === "ByteLevel") return spelledBytes(text);
    const byte = step.type === "ByteFallback" ? fallbackByte(text) : undefined;
    if (byte !== undefined) return Uint8Array.of(byte);
    if (step.type === "Replace") [text] = applyDecoder([text], step);
    if (step.type === "Metaspace") text = text.replaceAll(step.replacement ?? "▁", " ");
    if (step.type === "BPEDecoder") text = text.replaceAll(step.suffix ?? "</w>", " ");
    if (step.type === "WordPiece") text = withoutPrefix(text, step.prefix ?? "##") ?? text;
  }
  return Buffer.from(text);
}

function withoutPrefix(token: string, prefix: string): string | undefined {
  return token.startsWith(prefix) ? token.slice(prefix.length) : undefined;
}

function applyDecoder(tokens: string[], step: Step): string[] {
  switch (step.type) {
    case "ByteLevel":
      return [Buffer.concat(tokens.map(spelledBytes)).toString()];
    case "Replace": {
      const pattern = step.pattern?.String ?? new RegExp(step.pattern?.Regex ?? "", "gu");
      return tokens.map((token) => token.replaceAll(pattern, () => step.content ?? ""));
    }
    case "ByteFallback":
      return joinFallbackBytes(tokens);
    case "Fuse":
      return [tokens.join("")];
    case "Strip":
      return tokens.map((token) => strip(token, step));
    case "Metaspace": {
      const prepends = prependSchemeOf(step) !== "never";
      return tokens.map((token, index) =>
        token.replaceAll(step.replacement ?? "▁", index === 0 && prepends ? "" : " "),
      );
    }
    case "WordPiece":
      return tokens
        .map((token, index) => (index === 0 ? token : (withoutPrefix(token, step.prefix ?? "##") ?? ` ${token}`)))
        .map((token) => (step.cleanup ? token.replace(/ (?=[.?!,]|n't|'m|'s|'ve|'re)/g, "") : token));
    case "BPEDecoder":
      return tokens.map((token, index) =>
        token.replaceAll(step.suffix ?? "</w>", index < tokens.length - 1 ? " " : ""),
      );
    default:
      return tokens;
  }
}

function strip(token: string, { content, start = 0, stop = 0 }: Step): string {
  let from = 0;
  let to = token.length;
  while (from < start && token[from] === content) from++;
  while (to > from && token.length - to < stop && token[to - 1] === content) to--;
  return token.slice(from, to);
}

function joinFallbackBytes(tokens: string[]): string[] {
  const joined: string[] = [];
  let run: number[] = [];
  const flush = (): void => {
    if (run.length === 0) return;
    const bytes = Buffer.from(run);
    joined.push(isUtf8(bytes) ? bytes.toString() : "\ufffd".repeat(run.length));
    run = [];
  };
  for (const token of tokens) {
    const byte = fallbackByte(token);
    if (byte === undefined) {
      flush();
      joined.push(token);
    } else run.push(byte);
  }
  flush();
  return joined;
}
