import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { defineTask } from "../../worker/task";
import { chunkScanner, type ScanSettings } from "./chunk";

export interface CheckSetup {
  settings: ScanSettings;
  model?: EncoderSpec;
}

export const checkTask = defineTask({
  job: "check",
  phase: "Checking rows",
  start: async ({ settings, model }: CheckSetup) => ({
    chunk: chunkScanner(settings, model && (await createEncoder(model))),
  }),
});
