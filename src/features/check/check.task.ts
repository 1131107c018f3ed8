import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import type { ChunkTask } from "../../worker/pool";
import { type ChunkScan, chunkScanner, type ScanSettings } from "./chunk";

export interface CheckSetup {
  settings: ScanSettings;
  model?: EncoderSpec;
}

export const start: ChunkTask<CheckSetup, ChunkScan> = async ({ settings, model }) => ({
  chunk: chunkScanner(settings, model && (await createEncoder(model))),
});
