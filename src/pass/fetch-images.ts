// Downloads the images that rows name by their addresses, when the user asks for it. Threads then find them as files.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError, refuseOption } from "../contracts/errors";
import type { EncoderSpec } from "../core/encode/spec";
import { IMAGE_TAG, mentionsImages, placeImages } from "../core/media/placement";
import { fetchedName, locateImage } from "../core/media/source";
import { examplesOf } from "../core/records/record";
import { download } from "../remote/download";
import { RemoteFile } from "../remote/remote-file";
import type { JobContext } from "../worker/context";
import type { ChunkRows } from "./chunk-rows";
import { runPassHere } from "./pass";
import type { Source } from "./source";

const AT_ONCE = 8;
const MAX_IMAGE_IN_BYTES = 256e6;
const MAX_WARNINGS = 3;

function addressesIn(rows: ChunkRows): string[] {
  return [...rows.records()].flatMap(({ record }) =>
    examplesOf(record).flatMap((example) => {
      if (example.kind === "tokenized" || !mentionsImages(example)) return [];
      return placeImages(example, IMAGE_TAG).images.flatMap(({ source = "" }) => {
        const location = locateImage(source, example.mediaFolder ?? ".");
        return "address" in location && /^https?:/i.test(location.address) ? location.address : [];
      });
    }),
  );
}

/** An image that cannot be fetched is then a finding on its row. */
export async function withFetchedImages(
  { model, sources, data }: { model: EncoderSpec; sources: Source[]; data: string },
  context: JobContext,
): Promise<EncoderSpec> {
  if (data === "-") {
    const message = "Images cannot be fetched for rows that come through a pipe, since those are read twice.";
    refuseOption(message, "Save the rows to a file first.");
  }
  if (!model.processor || "cause" in model.processor) {
    const message = "No image is fetched, because this model's images cannot be counted.";
    context.warn({ code: "unused-option", severity: "warning", message, at: { file: model.tokenizer.info.name } });
    return model;
  }
  const { signal, environment } = context;
  const fetchedFolder = join(environment.cacheFolder, "images");
  const seen = new Set<string>();
  let [done, numFailed] = [0, 0];
  const fetchImage = async (address: string): Promise<void> => {
    const path = join(fetchedFolder, fetchedName(address));
    if (existsSync(path)) return;
    const progress = ({ done: size }: { done: number }): void => {
      if (size > MAX_IMAGE_IN_BYTES)
        throw new InputError({ code: "image-unreadable", message: "An image at an address has more than 256 MB." });
    };
    const file = new RemoteFile(address, { signal, network: environment.network });
    await download(file, path, "an image", { signal, progress }).catch((error) => {
      if (!(error instanceof InputError)) throw error;
      if (numFailed++ < MAX_WARNINGS) context.warn({ ...error.problem, severity: "warning" });
    });
    context.progress({ phase: "Fetching images", done: ++done, unit: "rows" });
  };
  for (const source of sources) {
    for await (const { result } of runPassHere(
      addressesIn,
      { source },
      { data, maxProblems: 1, mayBeEmpty: true },
      context,
    )) {
      const queue = result.filter((address) => !seen.has(address) && seen.add(address)).values();
      const work = async (): Promise<void> => {
        for (const address of queue) await fetchImage(address);
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
    }
  }
  return { ...model, fetchedFolder, fingerprint: `${model.fingerprint}-fetched` };
}
