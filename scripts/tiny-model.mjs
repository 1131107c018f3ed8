// Makes a language model of a few KB that LiteRT-LM runs: it looks the next token up in a table.
// `node scripts/tiny-model.mjs` writes samples/tiny.tflite; the tests make their own variants.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Builder } from "flatbuffers";

const [FLOAT32, INT32] = [0, 2];
const ADD = { code: 0, optionsType: 11 };
const GATHER = { code: 36, optionsType: 23 };
const ONE_HOT = { code: 85, optionsType: 61 };
const OPERATORS = [ADD, GATHER, ONE_HOT];

const int = (value) => (builder, slot) => builder.addFieldInt32(slot, value, null);
const byte = (value) => (builder, slot) => builder.addFieldInt8(slot, value, null);
const long = (value) => (builder, slot) => builder.addFieldInt64(slot, BigInt(value), null);
const offset = (value) => (builder, slot) => builder.addFieldOffset(slot, value, 0);

/** Fields by their slot in TFLite's schema. */
function table(builder, fields) {
  builder.startObject(8);
  for (const [slot, add] of Object.entries(fields)) add(builder, Number(slot));
  return builder.endObject();
}

function vector(builder, values, method = "addOffset", width = 4, alignment = 4) {
  builder.startVector(width, values.length, alignment);
  for (const value of values.toReversed()) builder[method](value);
  return offset(builder.endVector());
}

const ints = (builder, values) => vector(builder, values, "addInt32");
const text = (builder, value) => offset(builder.createString(value));

function graph(builder, constant, { key, index, length, logits, cacheLength, maskLength, tokensName }) {
  const tensors = [];
  const tensor = (name, type, shape, buffer = 0) =>
    tensors.push(table(builder, { 0: ints(builder, shape), 1: byte(type), 2: int(buffer), 3: text(builder, name) })) -
    1;
  const scalar = (name, type, values) => tensor(name, type, [], constant(values));
  const operators = [];
  const operator = (kind, from, to, options = {}) =>
    operators.push(
      table(builder, {
        0: int(OPERATORS.indexOf(kind)),
        1: ints(builder, from),
        2: ints(builder, [to]),
        3: byte(kind.optionsType),
        4: offset(table(builder, options)),
      }),
    );

  const inputs = { [tokensName]: tensor("tokens", INT32, [1, length]), input_pos: tensor("pos", INT32, [length]) };
  if (maskLength) inputs.mask = tensor("mask", FLOAT32, [1, 1, length, maskLength]);
  const outputs = {};
  const zero = scalar("zero", FLOAT32, Float32Array.of(0));
  for (const name of ["kv_cache_k_0", "kv_cache_v_0"]) {
    inputs[name] = tensor(name, FLOAT32, [1, cacheLength, 1, 1]);
    outputs[name] = tensor(`${name}_out`, FLOAT32, [1, cacheLength, 1, 1]);
    operator(ADD, [inputs[name], zero], outputs[name]);
  }
  if (logits) {
    const next = tensor("next", INT32, [1, 1]);
    operator(GATHER, [tensor("table", INT32, [logits.length], constant(logits)), inputs[tokensName]], next);
    outputs.logits = tensor("logits", FLOAT32, [1, 1, logits.length]);
    const [depth, high] = [Int32Array.of(logits.length), Float32Array.of(100)];
    const operands = [next, scalar("depth", INT32, depth), scalar("high", FLOAT32, high), zero];
    operator(ONE_HOT, operands, outputs.logits, { 0: int(-1) });
  }

  const named = (ports) =>
    vector(
      builder,
      Object.entries(ports).map(([name, at]) => table(builder, { 0: text(builder, name), 1: int(at) })),
    );
  return {
    subgraph: table(builder, {
      0: vector(builder, tensors),
      1: ints(builder, Object.values(inputs)),
      2: ints(builder, Object.values(outputs)),
      3: vector(builder, operators),
      4: text(builder, key),
    }),
    signature: table(builder, { 0: named(inputs), 1: named(outputs), 2: text(builder, key), 4: int(index) }),
  };
}

/**
 * A model that answers any prompt with the ids of `reply`, which must all differ, and then starts again.
 * `weights` claims a range after the flatbuffer, as models past 2 GB do; the caller appends those bytes.
 */
export function tinyModel({
  vocabSize = 1024,
  reply = [0],
  cacheLength = 256,
  maskLength = cacheLength,
  tokensName = "tokens",
  prefillKey = "prefill",
  weights,
} = {}) {
  const builder = new Builder();
  const buffers = [table(builder, {})];
  const constant = (values) =>
    buffers.push(table(builder, { 0: vector(builder, [...new Uint8Array(values.buffer)], "addInt8", 1, 16) })) - 1;
  const logits = new Int32Array(vocabSize).fill(reply[0]);
  for (let i = 1; i < reply.length; i++) logits[reply[i - 1]] = reply[i];

  const graphs = [
    { key: prefillKey, length: 16 },
    { key: "decode", length: 1, logits },
  ].map((own, index) => graph(builder, constant, { ...own, index, cacheLength, maskLength, tokensName }));
  if (weights) buffers.push(table(builder, { 1: long(weights.offset), 2: long(weights.size) }));

  const codes = OPERATORS.map(({ code }) => table(builder, { 0: byte(code), 2: int(1), 3: int(code) }));
  const [subgraphs, signatures] = ["subgraph", "signature"].map((part) => graphs.map((each) => each[part]));
  const model = table(builder, {
    0: int(3),
    1: vector(builder, codes),
    2: vector(builder, subgraphs),
    4: vector(builder, buffers),
    7: vector(builder, signatures),
  });
  builder.finish(model, "TFL3");
  return builder.asUint8Array();
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  // "H", "i", "!" and "</s>" in a tokenizer from `train-tokenizer` with the default special tokens.
  writeFileSync(new URL("../samples/tiny.tflite", import.meta.url), tinyModel({ reply: [44, 77, 5, 2] }));
}
