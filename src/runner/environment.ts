import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { NetworkSettings } from "../contracts/network";
import type { JobEnvironment } from "../contracts/process";

/** The way from this module to `dist`, which the build and the tests each define. */
declare const DIST_FROM_RUNNER: string;

export const distFolder = join(__dirname, DIST_FROM_RUNNER);

/** Reads the variables that `huggingface_hub` reads, so that both share one cache and one login. */
export function readEnvironment(env: NodeJS.ProcessEnv = process.env): JobEnvironment {
  const userCache = env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const hubHome = expand(env.HF_HOME || join(userCache, "huggingface"));
  const token = env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN || readOptional(env.HF_TOKEN_PATH || join(hubHome, "token"));
  const withholdsToken = isTrue(env.HF_HUB_DISABLE_IMPLICIT_TOKEN);
  return {
    cacheFolder: expand(env.TOKENLOOM_CACHE || join(env.LOCALAPPDATA || userCache, "tokenloom")),
    assetsFolder: join(distFolder, "assets"),
    hub: {
      endpoint: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
      cacheFolder: expand(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(hubHome, "hub")),
      offline: isTrue(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE),
      token: (!withholdsToken && token?.trim()) || undefined,
      withholdsToken,
    },
    network: readNetwork(env),
    python: {
      active: [...foldersIn(env.PYTHONPATH), ...foldersIn(env.VIRTUAL_ENV), ...foldersIn(env.CONDA_PREFIX)],
      onPath: foldersIn(env.PATH).map((folder) => folder.replace(/[\\/](bin|Scripts)[\\/]?$/, "")),
    },
    apiKey: (env.TOKENLOOM_API_KEY || env.OPENAI_API_KEY)?.trim() || undefined,
  };
}

const CERTIFICATE_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
];

function readNetwork(env: NodeJS.ProcessEnv): NetworkSettings {
  // As in Python, a name in lower case wins, even when its value is empty.
  const spelled = (name: string): string => (env[name] === undefined ? name.toUpperCase() : name);
  const firstProxy = (...names: string[]): NetworkSettings["proxies"]["http:"] =>
    names
      .map(spelled)
      .map((variable) => ({ variable, address: env[variable]?.trim() ?? "" }))
      .find(({ address }) => address);
  return {
    proxies: {
      "http:": firstProxy("http_proxy", "all_proxy"),
      "https:": firstProxy("https_proxy", "all_proxy", "http_proxy"),
    },
    proxyAuthorization: env.TOKENLOOM_PROXY_AUTHORIZATION || undefined,
    directHosts: (env[spelled("no_proxy")] ?? "").split(/[,\s]+/).filter(Boolean),
    certificates: CERTIFICATE_VARIABLES.flatMap((variable) =>
      (env[variable] ?? "")
        .split(delimiter)
        .filter(Boolean)
        .map((path) => ({ variable, path: expand(path) })),
    ),
    trustsSystem: env.NODE_USE_SYSTEM_CA !== "0",
  };
}

function foldersIn(list = ""): string[] {
  return list.split(delimiter).filter(Boolean);
}

function isTrue(value = ""): boolean {
  return /^(1|on|yes|true)$/i.test(value);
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
