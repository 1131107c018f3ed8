import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { JobEnvironment } from "../contracts/process";

/** Reads the variables that `huggingface_hub` reads, so that both share one cache and one login. */
export function readEnvironment(env: NodeJS.ProcessEnv = process.env): JobEnvironment {
  const userCache = env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const hubHome = expand(env.HF_HOME || join(userCache, "huggingface"));
  const token = env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN || readOptional(env.HF_TOKEN_PATH || join(hubHome, "token"));
  return {
    cacheFolder: expand(env.TOKENLOOM_CACHE || join(env.LOCALAPPDATA || userCache, "tokenloom")),
    hub: {
      endpoint: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
      cacheFolder: expand(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(hubHome, "hub")),
      offline: /^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE || ""),
      token: token?.trim() || undefined,
    },
    apiKey: (env.TOKENLOOM_API_KEY || env.OPENAI_API_KEY)?.trim() || undefined,
  };
}

function expand(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));
}

function readOptional(path: string): string | undefined {
  try {
    return readFileSync(expand(path), "utf8");
  } catch {
    return undefined;
  }
}
