// One retry policy, one rule for credentials and one use of proxies, for every request that we make.
import { unescape as unescaped } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../contracts/errors";
import type { Control } from "../contracts/job";
import type { NetworkSettings } from "../contracts/network";
import { type NamedProxy, proxyFor } from "./proxies";

const RETRIED_STATUSES = [408, 429, 500, 502, 503, 504];
const RETRIES = 5;
const FIRST_WAIT_IN_MS = 1000;
const LONGEST_OWN_WAIT_IN_MS = 8000;
/** The Hub's rate limits span five minutes. A server that asks for much more is not waited for. */
const LONGEST_ASKED_WAIT_IN_MS = 600_000;
const SILENCE_IN_MS = 60_000;
const MOST_REDIRECTS = 10;

/** Whoever makes requests, such as a job. */
export interface Caller extends Control {
  environment: { network: NetworkSettings };
}

export interface RequestOptions {
  network: NetworkSettings;
  method?: "GET" | "HEAD" | "POST";
  headers?: Record<string, string>;
  body?: string;
  /** The token goes to this origin alone, wherever a redirect or a link leads. */
  bearer?: { origin: string; token: string | undefined };
  signal?: AbortSignal;
  /** How long the server may send nothing. */
  timeoutInMs?: number;
  retries?: number;
  /** Stop at a redirect to another origin, whose headers say what the Hub knows of a file. */
  staysOnOrigin?: boolean;
  onRetry?(reason: string, waitInMs: number): void;
}

export interface Reply {
  status: number;
  headers: Headers;
  /** After redirects. */
  url: string;
  /** Reading it may throw `ConnectionLost`. Read it or call `discard`. */
  body: AsyncIterable<Uint8Array>;
  discard(): void;
}

/** A failure that another try may not meet. */
export class ConnectionLost extends Error {}

/** A lost connection with no try left. */
export class ConnectionFailed extends InputError {}

/** Counts the failures of one request or one transfer, and waits between them. */
export class Retries {
  private numFailures = 0;

  constructor(
    private readonly url: string,
    private readonly options: RequestOptions,
  ) {}

  /** Waits and gives true, or gives false when there is no try left. */
  async wait(reason: string, askedInMs?: number): Promise<boolean> {
    const { retries = RETRIES, onRetry, signal } = this.options;
    if (this.numFailures >= retries || (askedInMs ?? 0) > LONGEST_ASKED_WAIT_IN_MS) return false;
    const waitInMs = askedInMs ?? Math.min(FIRST_WAIT_IN_MS * 2 ** this.numFailures, LONGEST_OWN_WAIT_IN_MS);
    this.numFailures++;
    onRetry?.(reason, waitInMs);
    await sleep(waitInMs, undefined, { signal });
    return true;
  }

  /** Waits after a lost connection. Any other error is thrown again. */
  async afterError(error: unknown): Promise<void> {
    this.options.signal?.throwIfAborted();
    if (!(error instanceof ConnectionLost)) throw error;
    if (await this.wait(error.message)) return;
    throw new ConnectionFailed({
      code: "network",
      message: `The connection failed: ${error.message}.`,
      fix: "Check the address, the network and any proxy (HTTPS_PROXY, NO_PROXY), and try again.",
      at: { file: this.url },
    });
  }

  /** A transfer that moves on has all its tries again. */
  reset(): void {
    this.numFailures = 0;
  }
}

/** Gives the last reply whatever its status, and throws `InputError` when there was none. */
export function request(url: string, options: RequestOptions): Promise<Reply> {
  return withRetries(url, options, async (reply) => reply);
}

/** Like `request`, and a body that breaks off is asked for again. */
export function requestText(url: string, options: RequestOptions): Promise<Omit<Reply, "body"> & { text: string }> {
  return withRetries(url, options, async (reply) => {
    const pieces: Uint8Array[] = [];
    for await (const piece of reply.body) pieces.push(piece);
    return { ...reply, text: Buffer.concat(pieces).toString() };
  });
}

async function withRetries<Value>(
  url: string,
  options: RequestOptions,
  take: (reply: Reply) => Promise<Value>,
): Promise<Value> {
  const retries = new Retries(url, options);
  for (;;) {
    try {
      const reply = await followRedirects(url, options);
      const isPassing = RETRIED_STATUSES.includes(reply.status);
      if (!isPassing || !(await retries.wait(`HTTP ${reply.status}`, askedWait(reply)))) return await take(reply);
      reply.discard();
    } catch (error) {
      await retries.afterError(error);
    }
  }
}

/** From `Retry-After`, or from the Hub's `RateLimit: "api";r=0;t=SECONDS`, which it also sends when nothing is wrong. */
function askedWait({ status, headers }: Reply): number | undefined {
  const after = headers.get("retry-after");
  const reset = status === 429 ? /\bt=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] : undefined;
  const asked = after ?? reset;
  if (!asked) return undefined;
  const waitInMs = Number.isNaN(Number(asked)) ? Date.parse(asked) - Date.now() : Number(asked) * 1000;
  return Number.isNaN(waitInMs) ? undefined : Math.max(0, waitInMs);
}

async function followRedirects(first: string, options: RequestOptions): Promise<Reply> {
  let url = parseUrl(first);
  for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
    const reply = await send(url, options);
    const location = reply.status >= 300 && reply.status < 400 ? reply.headers.get("location") : null;
    const next = location === null ? undefined : parseUrl(location, url);
    if (!next || (options.staysOnOrigin && next.origin !== url.origin)) return reply;
    reply.discard();
    url = next;
  }
  throw new InputError({
    code: "network",
    message: "The server redirects in a circle.",
    at: { file: first },
  });
}

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new InputError({
    code: "bad-url",
    message: "This is no http:// or https:// address.",
    at: { file: text },
  });
}

async function send(url: URL, options: RequestOptions): Promise<Reply> {
  const { method, body, signal, network, timeoutInMs = SILENCE_IN_MS } = options;
  const proxy = proxyFor(url, network);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  signal?.throwIfAborted();
  const headers = { "user-agent": "tokenloom", ...options.headers, ...authorization(url, options) };
  signal?.addEventListener("abort", abort);
  const discard = (): void => {
    signal?.removeEventListener("abort", abort);
    abort();
  };
  /** The clock runs only while we wait for the server, not while the caller is busy with what came. */
  const awaitServer = async <Value>(promise: Promise<Value>): Promise<Value> => {
    const timer = setTimeout(abort, timeoutInMs);
    try {
      return await promise;
    } catch (error) {
      const reason = stop.signal.aborted ? `no answer for ${timeoutInMs / 1000} s` : causeOf(error);
      discard();
      if (isCertificateError(error)) throw await untrusted(url, reason, network);
      if (!proxy) throw new ConnectionLost(reason);
      throw proxyRefusal(url, proxy, reason) ?? new ConnectionLost(`${reason} (through ${describeProxy(proxy)})`);
    } finally {
      clearTimeout(timer);
    }
  };
  const address = Object.assign(new URL(url), { username: "", password: "" }).href;
  const { fetch } = await import("./transport");
  const response = await awaitServer(
    fetch(address, { method, body, headers, redirect: "manual", signal: stop.signal }, network, proxy),
  );
  async function* pieces(): AsyncIterable<Uint8Array> {
    try {
      const reader = response.body?.getReader();
      while (reader) {
        const { value } = await awaitServer(reader.read());
        if (!value) return;
        yield value;
      }
    } finally {
      discard();
    }
  }
  return { status: response.status, headers: response.headers, url: url.href, body: pieces(), discard };
}

function authorization(url: URL, { bearer }: RequestOptions): { authorization?: string } {
  if (url.username) {
    const login = unescaped(`${url.username}:${url.password}`);
    return { authorization: `Basic ${Buffer.from(login).toString("base64")}` };
  }
  if (!bearer?.token || new URL(bearer.origin).origin !== url.origin) return {};
  // Checked here, because the error that `fetch` raises would quote the token.
  if (/[^\x21-\x7e]/.test(bearer.token)) {
    throw new InputError({
      code: "bad-token",
      message: "The token holds a space or a character that no token has.",
      fix: "Copy it again.",
    });
  }
  return { authorization: `Bearer ${bearer.token}` };
}

/** `fetch` wraps the cause, and a proxy's refusal once more. */
function causeOf(error: unknown): string {
  const { cause, code } = error as { cause?: unknown; code?: string };
  return cause ? causeOf(cause) : messageOf(error) || String(code);
}

function isCertificateError(error: unknown): boolean {
  return /CERT|UNABLE_TO_VERIFY/.test(String((error as { cause?: { code?: string } }).cause?.code));
}

/** Another try would meet the same certificate. */
async function untrusted(url: URL, reason: string, { certificates }: NetworkSettings): Promise<InputError> {
  const { certificatesAt } = await import("./certificates");
  const empty = certificates.find(({ path }) => certificatesAt(path).length === 0);
  return new InputError({
    code: "network",
    message: `The server's certificate is not trusted: ${reason}.`,
    fix: empty
      ? `No PEM certificate can be read from ${empty.path}, which ${empty.variable} names.`
      : "If your own authority or a proxy signs it, set SSL_CERT_FILE or NODE_EXTRA_CA_CERTS to that authority's PEM file.",
    at: { file: url.href },
  });
}

const describeProxy = ({ url, variable }: NamedProxy): string => `the proxy ${url.host} of ${variable}`;

/** Another try would be refused too. undici and socks give a proxy's answer only in their messages. */
function proxyRefusal(url: URL, proxy: NamedProxy, reason: string): InputError | undefined {
  const wantsLogin = /\(407\)|authentication/i.test(reason);
  if (!wantsLogin && !/\(40[35]\)|NotAllowed/.test(reason)) return undefined;
  return new InputError({
    code: "proxy-refused",
    message: `The request was refused by ${describeProxy(proxy)}, which ${wantsLogin ? "wants a valid login" : "does not allow this host"}.`,
    fix: wantsLogin
      ? `Write it as ${proxy.url.protocol}//USER:PASSWORD@${proxy.url.host}.`
      : `If the host needs no proxy, add ${url.hostname} to NO_PROXY.`,
    at: { file: url.href },
  });
}

export function statusError({ status }: Pick<Reply, "status">, url: string): InputError {
  const fixes: Record<number, string> = {
    401: "The server wants a login.",
    403: "Check that you have access, and that a signed link has not expired.",
    404: "Check the address.",
    429: "The server limits requests. Try again in a few minutes.",
  };
  const fix = fixes[status] ?? "Try again later.";
  return new InputError({
    code: "http-status",
    message: `The server answered HTTP ${status}.`,
    fix,
    at: { file: url },
  });
}
