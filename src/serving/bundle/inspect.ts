import type { BundleReport } from "../../contracts/bundle";
import type { Folders } from "../../core/tokenizer/load";
import { Findings } from "../findings";
import { checkSignatures, describeModel } from "./check-signatures";
import { type Container, MODEL } from "./container";
import { type Examination, examine, nothingFound, type Reference } from "./examine";
import { type FileKind, identify } from "./identify";
import { openBundle } from "./open";
import type { Region } from "./region";
import { readTflite } from "./tflite";

const FORMATS: Partial<Record<FileKind, BundleReport["format"]>> = {
  zip: "task",
  litertlm: "litertlm",
  tflite: "tflite",
};

async function examineBareModel(file: Region, findings: Findings): Promise<Partial<Examination>> {
  const signatures = await findings.attempt(() => readTflite(file));
  if (signatures) checkSignatures(signatures, true, findings);
  return {
    entries: [{ name: MODEL, kind: "model", offset: 0, size: file.size, signatures }],
    model: signatures ? describeModel(signatures) : null,
  };
}

/** Describes any bytes. What is wrong with them is in the problems. `verify` may add more of them. */
export async function inspectBundle(
  file: Region,
  reference: Reference,
  folders: Folders,
  verify?: (container: Container, findings: Findings) => Promise<void>,
): Promise<BundleReport> {
  const findings = new Findings(file.at);
  const format = FORMATS[identify(file)] ?? "unknown";
  const isNamedModel = format === "tflite" && /\.tflite$/i.test(file.at.file);
  const container = await findings.attempt(() => openBundle(file), isNamedModel ? "info" : "error");
  if (container) await verify?.(container, findings);
  const found = container
    ? await examine(container, reference, folders, findings)
    : { ...nothingFound, format, ...(format === "tflite" && (await examineBareModel(file, findings))) };
  return { path: file.at.file, size: file.size, ...found, problems: findings.list() };
}
