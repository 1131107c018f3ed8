import type { FoundConfig } from "../../contracts/trainer-configs";
import { findFiles } from "../discovery";
import type { Jobs } from "../jobs";
import { CONFIGS_PROCESS } from "./describe";

export const YAML_FILES = "**/*.{yaml,yml}";

/** The trainers' configs among these files, or else in the workspace. */
export async function findConfigs(jobs: Jobs, among?: string[]): Promise<FoundConfig[]> {
  const files = among ?? (await findFiles(YAML_FILES));
  if (files.length === 0) return [];
  const { findConfigsJob } = await import("../../contracts/trainer-configs");
  return (await jobs.warm(findConfigsJob, { files }, { processName: CONFIGS_PROCESS })).configs;
}
