// Where batches go: to the caller as lines, to a JSONL file, or to a safetensors file.

import { InputError, setOption } from "../../contracts/errors";
import { ByteBuilder } from "../../io/byte-builder";
import { FileWriter, writePieces } from "../../io/file-writer";
import { Spool } from "../../io/spool";
import type { JobContext } from "../../worker/context";
import { writeBatchJson } from "./batch-json";
import type { CollationPlan, Sequence } from "./collator";
import { BatchTensors } from "./safetensors";

const PIECE_SIZE_IN_BYTES = 1 << 20;

export interface BatchSink {
  add(sequences: Sequence[]): Promise<void>;
  close(): Promise<void>;
}

function buffered(
  write: (out: ByteBuilder, sequences: Sequence[]) => void,
  put: (bytes: Buffer) => unknown,
  end?: () => Promise<void>,
): BatchSink {
  const out = new ByteBuilder();
  const flush = async (): Promise<void> => {
    if (out.size > 0) await put(out.bytes.subarray(0, out.size));
    out.size = 0;
  };
  return {
    async add(sequences) {
      write(out, sequences);
      if (out.size >= PIECE_SIZE_IN_BYTES) await flush();
    },
    close: () => flush().then(end),
  };
}

/** The header comes first and names every tensor, so the tensors wait on disk until it is known. */
function tensorSink(path: string, plan: CollationPlan, spoolFolder: string): BatchSink {
  const [tensors, spool] = [new BatchTensors(), new Spool({ folder: spoolFolder, memoryInBytes: 0 })];
  function* pieces(): Generator<Uint8Array> {
    yield tensors.header();
    const piece = Buffer.allocUnsafeSlow(PIECE_SIZE_IN_BYTES);
    for (let at = 0; at < spool.sizeInBytes; at += piece.length)
      yield spool.read(piece.subarray(0, spool.sizeInBytes - at), at);
    spool.close();
  }
  return buffered(
    (out, sequences) => tensors.write(out, plan, sequences),
    (bytes) => spool.append(bytes),
    () => writePieces(path, pieces()),
  );
}

export async function openBatchSink(
  { out, force, data }: { out?: string; force: boolean; data?: string },
  plan: CollationPlan,
  context: JobContext,
): Promise<BatchSink> {
  const asJson = (builder: ByteBuilder, sequences: Sequence[]): void => writeBatchJson(builder, plan, sequences);
  if (out === undefined) return buffered(asJson, (bytes) => context.emit(bytes.toString("latin1")));
  const refusal = (message: string, fix: string, option: string): InputError =>
    new InputError({ code: "bad-output", message, fix, action: setOption(option), at: { file: out } });
  const isTensors = /\.safetensors$/i.test(out);
  if (!isTensors && !/\.(jsonl|ndjson|json)$/i.test(out)) {
    throw refusal("Batches are written as JSONL or safetensors.", "Name a .jsonl or .safetensors file.", "out");
  }
  if (isTensors && plan.padding === "none") {
    throw refusal("A tensor's rows must have one length.", "Write .jsonl, or choose a padding.", "padding");
  }
  const [path] = await context.declareOutputs([out], { force, data });
  if (isTensors) return tensorSink(path, plan, await context.scratchFolder());
  const file = await FileWriter.open(path);
  return buffered(
    asJson,
    (bytes) => file.append(bytes),
    () => file.close(),
  );
}
