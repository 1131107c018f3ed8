// Writes GGUF files as llama.cpp's converter does, from a tokenizer's folder and with weights of zero.
import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const word = (value) => Buffer.from(Uint32Array.of(value).buffer);
const long = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);

function texts(list) {
  const bytes = Buffer.alloc(list.reduce((size, text) => size + 8 + Buffer.byteLength(text), 0));
  let at = 0;
  for (const text of list) {
    const length = bytes.write(text, at + 8);
    bytes.writeUInt32LE(length, at);
    at += 8 + length;
  }
  return bytes;
}

function typed(value) {
  if (typeof value === "string") return [word(8), texts([value])];
  if (typeof value === "boolean") return [word(7), Buffer.of(Number(value))];
  if (typeof value === "number")
    return Number.isInteger(value) ? [word(4), word(value)] : [word(6), Buffer.from(Float32Array.of(value).buffer)];
  if (Array.isArray(value)) return [word(9), word(8), long(value.length), texts(value)];
  return [word(9), word(value instanceof Float32Array ? 6 : 5), long(value.length), Buffer.from(value.buffer)];
}

/** A value that is undefined is left out. The tensors, of 32-bit floats, take no room on the disk. */
export function writeGguf(path, values, shapes = {}) {
  const entries = Object.entries(values).filter(([, value]) => value !== undefined);
  const parts = [Buffer.from("GGUF"), word(3), long(Object.keys(shapes).length), long(entries.length)];
  for (const [key, value] of entries) parts.push(texts([key]), ...typed(value));
  let offset = 0;
  for (const [name, shape] of Object.entries(shapes)) {
    parts.push(texts([name]), word(shape.length), ...shape.map(long), word(0), long(offset));
    offset += shape.reduce((size, length) => size * length, 4);
  }
  const header = Buffer.concat(parts);
  writeFileSync(path, header);
  truncateSync(path, Math.ceil(header.length / 32) * 32 + offset);
  return path;
}

/** The keys of a tokenizer's folder. `keys` go under `tokenizer.ggml.`, but for `chat_template`. */
export function vocabularyKeys(folder, { chat_template, ...keys } = {}) {
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined);
  const { model, added_tokens = [], post_processor } = JSON.parse(read("tokenizer.json"));
  const config = JSON.parse(read("tokenizer_config.json") ?? "{}");
  const isPieces = model.byte_fallback === true;
  const tokens = [];
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token;
  for (const { id, content } of added_tokens)
    tokens[id] = isPieces && !keys.model ? content.replaceAll("▁", " ") : content;
  const types = Int32Array.from(tokens, (token) => (isPieces && /^<0x..>$/.test(token) ? 6 : 1));
  for (const { id, special } of added_tokens) types[id] = special ? 3 : 4;
  const idOf = (name) => (config[name] ? tokens.indexOf(config[name].content ?? config[name]) : undefined);
  const all = {
    model: isPieces ? "llama" : "gpt2",
    tokens,
    token_type: types,
    // A SentencePiece model lists its pieces in the order of their merging.
    scores: isPieces ? Float32Array.from(tokens, (_, id) => -id) : undefined,
    merges: isPieces && !keys.model ? undefined : model.merges.map((merge) => [merge].flat().join(" ")),
    bos_token_id: idOf("bos_token"),
    eos_token_id: idOf("eos_token"),
    add_bos_token: JSON.stringify(post_processor ?? null).includes("SpecialToken"),
    ...keys,
  };
  return {
    ...Object.fromEntries(Object.entries(all).map(([key, value]) => [`tokenizer.ggml.${key}`, value])),
    "tokenizer.chat_template":
      chat_template === null ? undefined : (chat_template ?? config.chat_template ?? read("chat_template.jinja")),
  };
}

/** A model of one narrow block, which llama.cpp and Ollama can load. */
export function writeGgufModel(
  path,
  vocabulary,
  { rows = vocabulary["tokenizer.ggml.tokens"].length, width = 32 } = {},
) {
  const sizes = { context_length: 4096, embedding_length: width, block_count: 1, feed_forward_length: width };
  const attention = { head_count: 1, head_count_kv: 1, layer_norm_rms_epsilon: 1e-5 };
  const under = (prefix, keys) => Object.entries(keys).map(([key, value]) => [prefix + key, value]);
  const block = (names, shape) => names.split(" ").map((name) => [`blk.0.${name}.weight`, shape]);
  return writeGguf(
    path,
    {
      "general.architecture": "llama",
      ...Object.fromEntries([...under("llama.", sizes), ...under("llama.attention.", attention)]),
      ...vocabulary,
    },
    Object.fromEntries([
      ["token_embd.weight", [width, rows]],
      ["output_norm.weight", [width]],
      ...block("attn_norm ffn_norm", [width]),
      ...block("attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down", [width, width]),
    ]),
  );
}
