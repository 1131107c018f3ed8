// What people paste from a browser: the address of a page on the Hub.
import { unescape as unescaped } from "node:querystring";

const HUB_HOSTS = /^(www\.)?(huggingface|hf)\.co$/;
const PAGE =
  /^\/(?:(datasets|models)\/)?(\w[\w.-]*(?:\/\w[\w.-]*)??)(?:\/(tree|blob|resolve|raw|viewer|commit|discussions)(?:\/(.*?))?)?\/*$/;
const NO_REPOSITORY = /^(api|spaces|docs|blog|papers|collections|settings|buckets|datasets|models)(\/|$)/;

export interface HubPage {
  kind: "models" | "datasets";
  id: string;
  revision?: string;
  /** A file or a folder of the repository. */
  path?: string;
  /** The address gives the file itself, and no page about it. */
  isDownload: boolean;
  /** What the dataset viewer shows. */
  config?: string;
  split?: string;
}

/** Nothing where the address is no repository's on the Hub, or on the `endpoint` that stands for it. */
export function hubPageOf(address: string, endpoint?: string): HubPage | undefined {
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const onEndpoint = endpoint !== undefined && url.href.startsWith(`${endpoint}/`);
  if (!onEndpoint && !HUB_HOSTS.test(url.host)) return undefined;
  const root = onEndpoint ? new URL(endpoint).pathname.replace(/\/$/, "") : "";
  const [, kind = "models", id, route, rest = ""] = PAGE.exec(url.pathname.slice(root.length)) ?? [];
  if (!id || NO_REPOSITORY.test(id)) return undefined;
  const page = { kind: kind as HubPage["kind"], id, isDownload: route === "resolve" || route === "raw" };
  if (route === "discussions") return page;
  if (route === "viewer") {
    const [config, split] = rest.split("/").map((name) => unescaped(name) || undefined);
    return { ...page, config, split };
  }
  const [, revision, path] = /^(refs\/[\w-]+\/[\w-]+|[^/]+)(?:\/(.+))?$/.exec(rest) ?? [];
  return { ...page, revision: revision && unescaped(revision), path: path && unescaped(path) };
}
