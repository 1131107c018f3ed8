import { type ChunkScan, chunkScanner, type ScanSettings } from "../core/check/chunk";
import { createEncoder, type EncoderSpec } from "../core/encode/create";
import type { ChunkTask } from "./pool";

export interface CheckSetup {
  settings: ScanSettings;
  model?: EncoderSpec;
}

export const start: ChunkTask<CheckSetup, ChunkScan> = async ({ settings, model }) => ({
  chunk: chunkScanner(settings, model && (await createEncoder(model))),
});
