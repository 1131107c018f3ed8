// A loopback server that follows the Hub's protocol: pages, redirects to storage on another origin, ranges and faults.
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { onTestFinished } from "vitest";
import { readEnvironment } from "../../src/runner/environment";
import { scratchFolder } from "./files";

const PAGE_SIZE = 2;
const sha = (algorithm, content) => createHash(algorithm).update(content).digest("hex");

/** What a job gives to the code that makes requests, with these variables and no others. */
export const callerWith = (variables = {}, more = {}) => ({
  environment: readEnvironment({ HF_HOME: scratchFolder(), ...variables }),
  signal: new AbortController().signal,
  progress() {},
  warn() {},
  ...more,
});

/** Serves until the test ends. With a `key` and a `cert`, it serves HTTPS. */
export async function listen(handler, tls) {
  const server = tls ? createSecureServer(tls, handler) : createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return Object.assign(server, { url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}` });
}

/** Gives the number of bytes sent. With `dropAfter`, the connection breaks after that many. */
export function sendBytes(request, response, content, { dropAfter, ranges = true } = {}) {
  const bytes = Buffer.from(content);
  const [, from, to] = (ranges && /bytes=(\d+)-(\d*)/.exec(request.headers.range ?? "")) || [];
  const body = bytes.subarray(Number(from ?? 0), to ? Number(to) + 1 : undefined);
  const range = from && { "content-range": `bytes ${from}-${Number(from) + body.length - 1}/${bytes.length}` };
  response.writeHead(from ? 206 : 200, { etag: `"${sha("sha1", bytes)}"`, "content-length": body.length, ...range });
  if (request.method === "HEAD") return response.end() && 0;
  if (dropAfter < body.length) response.write(body.subarray(0, dropAfter), () => response.destroy());
  else response.end(body);
  return Math.min(body.length, dropAfter ?? Infinity);
}

/** `repositories` maps `models/ID` or `datasets/ID` to `{files, branches?, gated?, private?}`. The one good token is `hf_good`. */
export async function startHub(repositories) {
  const hub = { requests: [], storageRequests: [], bytesSent: 0, faults: [], dropAfter: undefined };
  const blobs = new Map();
  const storage = await listen((request, response) => {
    hub.storageRequests.push(request);
    hub.bytesSent += sendBytes(request, response, blobs.get(request.url), hub);
  });
  const server = await listen((request, response) => {
    hub.requests.push(request);
    const fail = (status, code) => response.writeHead(status, { "x-error-code": code }).end();
    const fault = hub.faults.shift();
    if (fault) return response.writeHead(fault.status, fault.headers).end();
    const url = new URL(request.url, server.url);
    const [, api, kind = "models", id, route, revisionText, pathText = ""] =
      /^\/(api\/)?(?:(models|datasets)\/)?([^/]+\/[^/]+)\/(tree|resolve|revision)\/([^/]+)\/?(.*)$/.exec(url.pathname);
    const [revision, path] = [revisionText, pathText].map(decodeURIComponent);
    const repository = repositories[`${kind}/${id}`];
    const isKnown = request.headers.authorization === "Bearer hf_good";
    if (!repository || (repository.private && !isKnown)) return fail(401, "RepoNotFound");
    if (repository.gated && !isKnown && !api) return fail(401, "GatedRepo");
    const commitOf = (files) => sha("sha1", Object.entries(files).flat().join());
    const branches = Object.entries({ main: repository.files, ...repository.branches });
    const files = branches.find(([name, files]) => name === revision || commitOf(files) === revision)?.[1];
    if (!files) return fail(404, "RevisionNotFound");
    response.setHeader("x-repo-commit", commitOf(files));
    if (route === "revision") return response.end(JSON.stringify({ sha: commitOf(files) }));
    if (route === "tree") {
      const names = Object.keys(files).filter((name) => !path || name.startsWith(`${path}/`));
      if (names.length === 0) return fail(404, "EntryNotFound");
      const start = Number(url.searchParams.get("cursor"));
      url.searchParams.set("cursor", start + PAGE_SIZE);
      if (start + PAGE_SIZE < names.length) response.setHeader("link", `<${url}>; rel="next"`);
      const entry = (name) => ({ type: "file", path: name, size: Buffer.byteLength(files[name]) });
      return response.end(JSON.stringify(names.slice(start, start + PAGE_SIZE).map(entry)));
    }
    if (!(path in files)) return fail(404, "EntryNotFound");
    if (/\.(md|jinja)$|config\.json$/.test(path)) return sendBytes(request, response, files[path]);
    const etag = sha("sha256", files[path]);
    blobs.set(`/${etag}`, files[path]);
    response.writeHead(302, { location: `${storage.url}/${etag}`, "x-linked-etag": `"${etag}"` }).end();
  });
  const env = { HF_ENDPOINT: server.url, HF_HOME: scratchFolder(), HF_HUB_CACHE: "", HF_TOKEN: "", HF_HUB_OFFLINE: "" };
  return Object.assign(hub, { server, env });
}
