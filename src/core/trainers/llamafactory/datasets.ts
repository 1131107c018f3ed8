// The config's datasets, from dataset_info.json.
import { InputError } from "../../../contracts/errors";
import type { Problem } from "../../../contracts/problem";
import { JsonSyntaxError, parseJson } from "../../../json/parse";
import type { Section } from "../config";
import { parseConfig } from "../parse-config";
import type { ConfigContext, TextFile, TrainerDataset } from "../profile";
import { defaultEntry, type Entry, mapOf, readEntry } from "./entry";
import { suggestion } from "./suggestion";

const INFO_FILE = "dataset_info.json";
const FILE_TYPES = ["arrow", "csv", "json", "jsonl", "parquet", "txt"];

/** A list, or its items with commas between them. */
export function listAt(config: Section, key: string): string[] | undefined {
  if (Array.isArray(config.value(key))) return config.strings(key);
  return config
    .string(key)
    ?.split(",")
    .map((item) => item.trim());
}

export function refuseV1(config: Section): void {
  if (!config.has("train_dataset")) return;
  const message = "train_dataset belongs to LLaMA-Factory's experimental v1 engine, which Tokenloom does not follow.";
  config.fail("train_dataset", message, "Use a config with dataset and model_name_or_path.", "trainer-unfollowed");
}

export async function datasetsOf(context: ConfigContext): Promise<TrainerDataset<Entry>[]> {
  const { config } = context;
  refuseV1(config);
  const names = [...new Set(listAt(config, "dataset"))];
  const maxRows = config.count("max_samples");
  const folder = config.string("dataset_dir") ?? "data";
  const at = config.at("dataset");
  const bare = (name: string): TrainerDataset<Entry> => ({
    name,
    data: name,
    at,
    maxRows,
    settings: defaultEntry(name),
  });
  if (names.length === 0) return [];
  if (folder === "ONLINE") return names.map((name) => ({ ...bare(name), data: hubPath(name), split: "train" }));
  const path = context.locate(`${folder}/${INFO_FILE}`);
  const file = path === undefined ? undefined : await context.readText(path);
  if (!file) {
    const problem = missing(
      `There is no ${folder}/${INFO_FILE}, which says where each dataset is.`,
      `Set dataset_dir to the folder on this machine that holds ${INFO_FILE}.`,
      config.has("dataset_dir") ? config.at("dataset_dir") : at,
    );
    return names.map((name) => ({ ...bare(name), problem }));
  }
  const info = parseInfo(file, config);
  const root = file.file.slice(0, -INFO_FILE.length);
  return names.map((name) => {
    const section = info.section(name);
    if (section) return { ...bare(name), ...sourceOf(name, section, root, context) };
    const fix = `${suggestion(name, info.keys())}Add an entry of this name to ${file.file}.`;
    return { ...bare(name), problem: missing(`${INFO_FILE} has no dataset "${name}".`, fix, at) };
  });
}

const hubPath = (id: string): string => `hf://datasets/${id}`;

function missing(message: string, fix: string, at: Problem["at"]): Problem {
  return { code: "trainer-dataset-missing", severity: "error", message, fix, at };
}

/** YAML gives the lines, but it would also take what Python's `json` refuses, such as a last comma. */
function parseInfo(file: TextFile, config: Section): Section {
  try {
    parseJson(file.text);
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    throw new InputError({
      code: "bad-trainer-config",
      message: `${INFO_FILE} is not JSON: ${error.reason}.`,
      fix: "Mend this line. JSON allows no comments, and no comma before a closing bracket.",
      at: { file: file.file, line: file.text.slice(0, error.offset).split("\n").length },
    });
  }
  return parseConfig(file, config);
}

function sourceOf(
  name: string,
  section: Section,
  root: string,
  context: ConfigContext,
): Partial<TrainerDataset<Entry>> {
  const settings = readEntry(name, section);
  const split = section.string("split") ?? "train";
  // num_samples draws from all rows, before max_samples counts.
  const read = { settings, map: mapOf(settings), ...(settings.numSamples && { maxRows: undefined }) };
  const hubId = section.string("hf_hub_url");
  if (hubId !== undefined) {
    const folder = section.string("folder");
    const data = context.locate(hubId) ?? hubPath(hubId);
    return { ...read, data: folder ? `${data}/${folder}` : data, config: section.string("subset"), split };
  }
  const unreadable = (key: string, message: string, fix: string): Partial<TrainerDataset<Entry>> => ({
    ...read,
    problem: missing(message, fix, section.at(key)),
  });
  const other = ["ms_hub_url", "om_hub_url", "script_url", "cloud_file_name"].find((key) => section.has(key));
  if (other)
    return unreadable(
      other,
      `Tokenloom cannot read the ${other} of "${name}".`,
      "Save its rows and name them in file_name.",
    );
  const fileName = section.string("file_name");
  if (fileName === undefined)
    return unreadable("", `"${name}" does not say where its rows are.`, "Add file_name or hf_hub_url.");
  const data = context.locate(/^([a-z]:)?[\\/]/i.test(fileName) ? fileName : root + fileName);
  if (data === undefined)
    return unreadable(
      "file_name",
      `There is no ${root}${fileName}, the file of "${name}".`,
      "Correct file_name, which counts from dataset_dir.",
    );
  const extension = /\.([a-z]+)$/i.exec(fileName)?.[1];
  const isKnownType = FILE_TYPES.includes(extension ?? "");
  const isFolder = !isKnownType && context.locate(`${data}/`) !== undefined;
  if (!isKnownType && !isFolder)
    return unreadable(
      "file_name",
      `LLaMA-Factory will stop: it reads no file of the type of ${fileName}.`,
      `Save the rows as one of: ${FILE_TYPES.join(", ")}.`,
    );
  if (!/^train(\[|$)/.test(split))
    return unreadable(
      "split",
      `LLaMA-Factory will stop: local files have no split "${split}".`,
      "Remove split, or make it train.",
    );
  return {
    ...read,
    settings: { ...settings, fileType: extension },
    // Every file of a folder is trained on, even one named as a test split.
    data: isFolder ? `${data.replace(/[*?[]/g, "[$&]")}/*` : data,
    split: split === "train" ? undefined : split,
  };
}
