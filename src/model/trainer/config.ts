// From a job's options to a trainer's profile, its config with the flags laid over it, and its datasets.
import { existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { InputError, messageOf, refuseOption, setOption } from "../../contracts/errors";
import type { ModelOptions, TrainerOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import type { JobEnvironment } from "../../contracts/process";
import { TRAINER_LABELS, type TrainerName } from "../../contracts/trainer-names";
import type { Watch } from "../../core/tokenizer/locate";
import type { Section } from "../../core/trainers/config";
import { parseConfig, setTyped } from "../../core/trainers/parse-config";
import type { ConfigContext, Profile, TextFile, TrainerFiles } from "../../core/trainers/profile";
import { loadProfile, trainerOf } from "../../core/trainers/profiles";
import { decodeText } from "../../io/encoding";
import { findTrainerFiles, foldersUp, usualPlaces } from "./files";

const MAX_TEXT_SIZE_IN_BYTES = 16e6;

export interface TrainingOptions extends TrainerOptions, ModelOptions {
  data?: string;
  maxLength?: number;
  overflow?: string;
  /** The unsaved texts of the files `trainerConfig` and `template`. */
  trainerConfigSource?: string;
  templateSource?: string;
}

export interface TrainerConfig extends ConfigContext {
  name: TrainerName;
  profile: Profile;
  installed?: TrainerFiles;
}

export async function readTrainerConfig(
  options: TrainingOptions,
  { environment, watch, warn }: { environment: JobEnvironment; watch: Watch; warn(problem: Problem): void },
): Promise<TrainerConfig> {
  const { trainerConfig: file, trainerConfigSource: text, trainerFiles } = options;
  const readText = (path: string): Promise<TextFile | undefined> => textFile(watch(path));
  const source =
    file === undefined || text !== undefined ? { file: file ?? "", text: text ?? "" } : await readText(file);
  if (!source) {
    const message = "There is no such config file.";
    throw new InputError({ code: "file-not-found", message, fix: "Check the path.", at: { file: file ?? "" } });
  }
  const config = parseConfig(source);
  for (const [key, value] of Object.entries(options.trainerSet ?? {})) setTyped(config, key, String(value));
  const name = options.trainer ?? trainerOf(config);
  const profile = await loadProfile(name);
  layFlags(config, profile, name, options);

  const near = file === undefined ? ["."] : [dirname(file), "."];
  const places = trainerFiles === undefined ? usualPlaces(near, environment.python) : [trainerFiles];
  const installed = await findTrainerFiles(places, profile.package, watch);
  const missing = (message: string): InputError => {
    const { distribution, testedVersion } = profile.package;
    return new InputError({
      code: "trainer-files-missing",
      message,
      fix: `Activate the environment that you train in, or name its folder, a checkout, or the wheel from "pip download --no-deps ${distribution}==${testedVersion}".`,
      action: setOption("trainerFiles"),
      at: { file: trainerFiles ?? file ?? "" },
    });
  };
  if (!installed && trainerFiles !== undefined) throw missing(`There is no ${profile.package.distribution} here.`);
  if (installed && installed.version !== profile.package.testedVersion) warn(untested(name, profile, installed));
  return {
    name,
    profile,
    installed,
    config,
    readText,
    warn,
    locate: (path) => locate(path, file, watch),
    async files(need) {
      if (installed) return installed;
      throw missing(`Tokenloom reads ${need} from ${TRAINER_LABELS[name]}'s own files, and found none.`);
    },
  };
}

function untested(name: TrainerName, { package: tested }: Profile, { version, location }: TrainerFiles): Problem {
  const label = TRAINER_LABELS[name];
  return {
    code: "trainer-version-untested",
    severity: "warning",
    message: `This is ${version ? `${label} ${version}` : `an unknown version of ${label}`}, and Tokenloom follows the rules of ${tested.testedVersion}. Ids and labels may differ.`,
    fix: "Compare them with those that the trainer saves.",
    action: { kind: "run-job", job: "verify" },
    at: { file: location },
  };
}

function layFlags(config: Section, profile: Profile, name: TrainerName, options: TrainingOptions): void {
  const lay = (key: string, value: unknown): void => setTyped(config, key, JSON.stringify(value));
  if (options.tokenizer !== undefined) lay(profile.keys.model, options.tokenizer);
  if (options.maxLength !== undefined) lay(profile.keys.maxLength, options.maxLength);
  const flags = [
    ["trainOn", "assistant", "train on"],
    ["overflow", "right", "have the overflow"],
  ] as const;
  for (const [option, usual, verb] of flags) {
    const value = options[option] ?? usual;
    if (value === usual) continue;
    const keys = profile.flags[`${option}=${value}` as keyof Profile["flags"]];
    if (!keys) refuseOption(`${TRAINER_LABELS[name]} cannot ${verb} "${value}".`, undefined, setOption(option, usual));
    for (const [key, setting] of Object.entries(keys)) lay(key, setting);
  }
}

function locate(path: string, configFile: string | undefined, watch: Watch): string | undefined {
  const given = path.replace(/^~(?=[\\/])/, () => homedir());
  const folders = configFile === undefined || isAbsolute(given) ? [] : foldersUp(dirname(configFile));
  const shown = (folder: string): string => (isAbsolute(configFile ?? "") ? folder : relative(".", folder));
  const candidates = [
    isAbsolute(configFile ?? "") ? resolve(given) : given,
    ...folders.map((folder) => join(shown(folder), given)),
  ];
  for (const candidate of candidates) {
    if (existsSync(candidate)) return candidate;
    // Only a missing path is watched: a folder's stamp changes with every output that is written into it.
    watch(candidate);
  }
  return undefined;
}

async function textFile(file: string): Promise<TextFile | undefined> {
  if (!existsSync(file) || statSync(file).isDirectory()) return undefined;
  try {
    if (statSync(file).size > MAX_TEXT_SIZE_IN_BYTES) throw new Error("it is too large for a config");
    return { file, text: await decodeText(await readFile(file), { fatal: true }) };
  } catch (error) {
    const message = `The file cannot be read: ${messageOf(error)}.`;
    throw new InputError({ code: "bad-trainer-config", message, fix: "Give a text file in UTF-8.", at: { file } });
  }
}
