// The Hub's HTTP protocol. `@huggingface/hub` has no resume, no retry and no offline mode, so we speak it ourselves.

import { InputError } from "../contracts/errors";
import type { Action } from "../contracts/problem";
import type { ProblemCode } from "../contracts/problem-codes";
import type { JobEnvironment } from "../contracts/process";
import { type Caller, type Reply, type RequestOptions, request, requestText, statusError } from "./http";
import { RemoteFile } from "./remote-file";

export type HubAccess = JobEnvironment["hub"];

export interface HubFile {
  path: string;
  sizeInBytes: number;
}

/** What the Hub says of a file, or of its absence. */
export interface FileFacts {
  commit?: string;
  /** The name of its blob in the cache. Absent when there is no such file. */
  etag?: string;
}

const LONGEST_QUOTE = 300;
const NAME = "\\w[\\w.-]*";
export const REPOSITORY_ID = new RegExp(`^(?:${NAME}/)?${NAME}$`);

export class HubRepository {
  private readonly options: RequestOptions;

  constructor(
    readonly kind: "models" | "datasets",
    readonly id: string,
    private readonly hub: HubAccess,
    control: Caller,
    patience: Pick<RequestOptions, "retries" | "timeoutInMs"> = {},
  ) {
    this.options = {
      ...patience,
      bearer: { origin: hub.endpoint, token: hub.token },
      signal: control.signal,
      network: control.environment.network,
      onRetry: (reason, waitInMs) =>
        control.progress({
          phase: `Waiting ${Math.ceil(waitInMs / 1000)} s for the Hub (${reason})`,
          done: 0,
          unit: "steps",
        }),
    };
  }

  private get page(): string {
    return `${this.hub.endpoint}/${this.kind === "datasets" ? "datasets/" : ""}${this.id}`;
  }

  private api(route: string, revision: string): string {
    return `${this.hub.endpoint}/api/${this.kind}/${this.id}/${route}/${encodeURIComponent(revision)}`;
  }

  private fileUrl(revision: string, path: string): string {
    return `${this.page}/resolve/${encodeURIComponent(revision)}/${encodePath(path)}`;
  }

  /** The commit that a revision names now, so that all files come from one. A mirror may not say. */
  async commitOf(revision: string): Promise<string> {
    const reply = await requestText(`${this.api("revision", revision)}?expand=sha`, this.options);
    if (reply.status === 404 && !reply.headers.has("x-error-code")) return revision;
    if (reply.status !== 200) throw this.refusal(reply);
    return (this.parse(reply.text) as { sha?: string }).sha ?? revision;
  }

  /** Every file below a folder, through all pages; none where the folder does not exist. */
  async list(revision: string, folder = ""): Promise<HubFile[]> {
    const files: HubFile[] = [];
    const seen = new Set<string>();
    let url: string | undefined = `${this.api("tree", revision)}${folder && `/${encodePath(folder)}`}?recursive=true`;
    while (url) {
      const reply = await requestText(url, this.options);
      if (folder && seen.size === 0 && isMissingEntry(reply)) return [];
      if (reply.status !== 200) throw this.refusal(reply);
      const entries = this.parse(reply.text) as { type: string; path: string; size: number }[];
      if (!Array.isArray(entries) || seen.has(url)) throw this.notTheHub();
      seen.add(url);
      for (const { type, path, size } of entries) if (type === "file") files.push({ path, sizeInBytes: size });
      const next: string | undefined = /<([^>]+)>\s*;\s*rel="?next"?/.exec(reply.headers.get("link") ?? "")?.[1];
      url = next && new URL(next, url).href;
    }
    return files;
  }

  async facts(revision: string, path: string): Promise<FileFacts> {
    const options = {
      ...this.options,
      method: "HEAD",
      staysOnOrigin: true,
      headers: { "accept-encoding": "identity" },
    } as const;
    const reply = await request(this.fileUrl(revision, path), options);
    reply.discard();
    const commit = reply.headers.get("x-repo-commit") ?? undefined;
    if (isMissingEntry(reply)) return { commit };
    if (reply.status >= 400) throw this.refusal(reply);
    const etag = (reply.headers.get("x-linked-etag") ?? reply.headers.get("etag"))?.replace(/^W\/|"/g, "");
    // Both become names in the cache.
    if (!etag || !commit || !/^[\w-]+$/.test(etag + commit)) throw this.notTheHub();
    return { commit, etag };
  }

  /** A small file's text, if it exists. */
  async text(revision: string, path: string): Promise<string | undefined> {
    const reply = await requestText(this.fileUrl(revision, path), this.options);
    if (isMissingEntry(reply)) return undefined;
    if (reply.status !== 200) throw this.refusal(reply);
    return reply.text;
  }

  file(revision: string, path: string, sizeInBytes?: number): RemoteFile {
    const file = new RemoteFile(this.fileUrl(revision, path), {
      ...this.options,
      explain: (reply) => this.refusal(reply),
    });
    file.sizeInBytes = sizeInBytes;
    return file;
  }

  private parse(text: string): unknown {
    try {
      return JSON.parse(text) ?? {};
    } catch {
      throw this.notTheHub();
    }
  }

  private notTheHub(): InputError {
    return new InputError({
      code: "network",
      message: "The answer is not one that the Hub gives.",
      fix: "Check HF_ENDPOINT, and whether a proxy or a login page stands in the way.",
      at: { file: this.hub.endpoint },
    });
  }

  refusal(reply: Pick<Reply, "status" | "headers">): InputError {
    const { endpoint, token, withholdsToken } = this.hub;
    const noun = this.kind === "models" ? "model" : "dataset";
    const reason = reply.headers.get("x-error-code");
    const said = reply.headers.get("x-error-message")?.trim() ?? "";
    const quote =
      said && ` The Hub says: "${(token ? said.replaceAll(token, "[token]") : said).slice(0, LONGEST_QUOTE)}"`;
    const error = (code: ProblemCode, message: string, fix?: string, action?: Action): InputError =>
      new InputError({ code, message: message + quote, fix, action, at: { file: this.id } });
    const giveToken = `give a token from ${endpoint}/settings/tokens: set HF_TOKEN, or run "Tokenloom: Set Hub Token…" in VS Code`;
    const withNoToken = withholdsToken
      ? "unset HF_HUB_DISABLE_IMPLICIT_TOKEN, which keeps your token from being sent"
      : giveToken;
    const login = token ? "make sure that your token may read it" : withNoToken;
    const setToken = { kind: "set-secret", secret: "hub-token" } as const;

    if (reason === "GatedRepo") {
      const fix = `Ask for access at ${this.page}, and ${login}.`;
      return error("gated", `This ${noun} is gated, and you have no access yet.`, fix, setToken);
    }
    if (reason === "RevisionNotFound")
      return error("no-such-revision", `The ${noun} has no such branch, tag or commit.`);
    if (reason === "EntryNotFound") return error("not-on-hub", `The ${noun} has no such file.`, "Check the path.");
    // To a caller with no token, the Hub says "Invalid username or password." of any repository that it does not show.
    if (reply.status === 401 && token && reason !== "RepoNotFound" && said) {
      return error("bad-token", "The Hub refuses your token.", `Remove it, or ${giveToken}.`, setToken);
    }
    const isHidden =
      reason === "RepoNotFound" || (!reason && (reply.status === 403 ? !said : [401, 404].includes(reply.status)));
    if (isHidden) {
      const message = `The Hub has no such ${noun}, or none that you may read (HTTP ${reply.status}).`;
      return error(
        "not-on-hub",
        message,
        `Check the name. If it is private or gated, ask for access at ${this.page}, and ${login}.`,
        setToken,
      );
    }
    const { problem } = statusError(reply, this.page);
    if (reply.status === 429 || reply.status >= 500)
      return new InputError({ ...problem, message: problem.message + quote });
    return error("hub-refused", `The Hub refuses to serve this ${noun} (HTTP ${reply.status}).`, `See ${this.page}.`);
  }
}

function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** Mirrors answer 404 with no code. */
function isMissingEntry({ status, headers }: Pick<Reply, "status" | "headers">): boolean {
  return status === 404 && (headers.get("x-error-code") ?? "EntryNotFound") === "EntryNotFound";
}
