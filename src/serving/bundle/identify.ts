import type { InputError } from "../../contracts/errors";
import type { ProblemCode } from "../../contracts/problem-codes";
import type { Region } from "./region";

/** What people hand over by mistake, and what to do about each. */
const KINDS = {
  empty: { noun: "an empty file", fix: "Download or export it again." },
  tflite: { noun: "a TFLite model", fix: "The model and the tokenizer may be swapped." },
  zip: { noun: "a zip archive, such as a .task bundle or a PyTorch checkpoint", fix: "Give the part itself." },
  litertlm: { noun: "a .litertlm bundle", fix: "Extract its parts, or give it as the bundle to rebuild." },
  lfs: { noun: "a Git LFS pointer", fix: "Fetch the real file with git lfs pull." },
  html: { noun: "a saved web page", fix: "Download the file itself; a gated model needs a login first." },
  gguf: {
    noun: "a GGUF model",
    fix: "check-model checks it for llama.cpp and Ollama. For a bundle, convert the original checkpoint to TFLite.",
  },
  safetensors: { noun: "a safetensors checkpoint", fix: "Convert it to TFLite first, with litert-torch for example." },
  json: { noun: "a JSON file, such as a tokenizer.json", fix: "The model and the tokenizer may be swapped." },
  sentencepiece: { noun: "a SentencePiece tokenizer", fix: "The model and the tokenizer may be swapped." },
  unknown: { noun: "a file of no known kind", fix: "Check the path, or download it again." },
};

export type FileKind = keyof typeof KINDS;

/** Goes by the first bytes, never by the file's name. */
export function identify(region: Region): FileKind {
  const bytes = region.head(512);
  const head = bytes.toString("latin1");
  if (head === "") return "empty";
  if (head.startsWith("TFL3", 4)) return "tflite";
  if (head.startsWith("LITERTLM")) return "litertlm";
  if (head.startsWith("GGUF")) return "gguf";
  const zipStart = head.indexOf("PK\x03\x04");
  if (zipStart >= 0 && bytes.subarray(0, zipStart).every((byte) => byte === 0)) return "zip";
  if (head.startsWith("version https://git-lfs")) return "lfs";
  if (head.startsWith("\0\0\0\0{", 4)) return "safetensors";
  // The first field of the model is a piece, whose own first field is its text.
  if (bytes[0] === 0x0a && bytes[2] === 0x0a && bytes[3] > 0 && bytes[3] + 2 <= bytes[1]) return "sentencepiece";
  const text = bytes.toString().trimStart();
  if (/^<(!doctype|html|head|body|meta|script|\?xml|!--)/i.test(text)) return "html";
  return text.startsWith("{") ? "json" : "unknown";
}

export function wrongKind(region: Region, code: ProblemCode, wanted: string, fix?: string): InputError {
  const kind = KINDS[identify(region)];
  return region.fault(code, `This is ${kind.noun}, not ${wanted}.`, fix ?? kind.fix);
}
