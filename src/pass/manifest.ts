// Says what an output was made from. It holds no time, machine or folder, so that equal inputs give equal bytes.
import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { withoutSecrets } from "../contracts/errors";
import type { Dataset } from "../core/datasets/dataset";
import { SAVED_DATA_FILE } from "../core/datasets/write";
import { hashFile } from "../io/outputs/earlier-run";

export { MANIFEST_NAME } from "../io/outputs/earlier-run";

/** Past this size a pass of its own over the files costs too much, above all when every part of a job repeats it. */
const MOST_BYTES_TO_HASH = 2 ** 30;

/** What `save_to_disk` writes for one split. */
export function savedDatasetFiles(prefix = ""): string[] {
  return [SAVED_DATA_FILE, "dataset_info.json", "state.json"].map((name) => prefix + name);
}

export interface InputFiles {
  /** A URL or Hub address. A local path is left out: its files are named. */
  data?: string;
  config?: string;
  split?: string;
  files: { name: string; size?: number; sha256?: string }[];
}

export interface Manifest {
  job: string;
  inputs: InputFiles & { num_rows: number; num_skipped: number; rows_fingerprint: string };
  options: Record<string, unknown>;
  /** What the job found that a reader of the output needs. */
  facts: object;
  /** The SHA-256 of each file, by its path from the manifest. In a folder, the next run may replace only these. */
  sha256: Record<string, string>;
}

export async function describeInputs(
  { data, config, split }: { data: string; config?: string; split?: string },
  dataset: Dataset,
  { hashFiles }: { hashFiles: boolean },
): Promise<InputFiles> {
  const isSmall = (dataset.sizeInBytes ?? Infinity) <= MOST_BYTES_TO_HASH;
  const files: InputFiles["files"] = [];
  for (const { name, path, sizeInBytes } of dataset.files) {
    const sha256 = hashFiles && isSmall && path ? await hashFile(path) : undefined;
    files.push({ name: basename(withoutSecrets(name)), size: sizeInBytes, sha256 });
  }
  return { data: isAddress(data) ? withoutSecrets(data) : undefined, config, split, files };
}

const isAddress = (text: string): boolean => /^\w{2,}:\/\//.test(text);

export function sha256Of(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

export async function writeManifest(path: string, { job, inputs, options, facts, sha256 }: Manifest): Promise<void> {
  const manifest = { format_version: 1, job, inputs, options, ...facts, sha256 };
  await writeFile(path, `${JSON.stringify(manifest, null, 2)}\n`);
}
