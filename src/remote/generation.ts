// Chat completions from any OpenAI-compatible server.
import { InputError } from "../contracts/errors";
import { type RequestOptions, requestText, statusError } from "./http";

export interface ServerOptions extends Pick<RequestOptions, "signal" | "timeoutInMs" | "retries" | "onRetry"> {
  /** The API's root, such as `http://127.0.0.1:8080/v1`. With no path, `/v1` is meant. */
  url: string;
  apiKey?: string;
}

export type Completion =
  | { text: string; finishReason: string }
  /** This prompt got no answer, which need not be so for the next. A refusal is of the request itself. */
  | { failure: string; isRefusal?: boolean };

/** These say that the address, the model or the key is wrong, and so would every other request. */
const FATAL_STATUSES = [401, 402, 403, 404, 405];
const REFUSING_STATUSES = [400, 413, 422];
const LONGEST_QUOTE = 300;
/** Local servers take any word for a key, and such a word may well be in an answer. */
const SHORTEST_SECRET = 12;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function at(value: unknown, ...path: (string | number)[]): unknown {
  return path.reduce((inner, step) => (inner as Record<string, unknown> | null | undefined)?.[step], value);
}

export class GenerationServer {
  constructor(private readonly options: ServerOptions) {}

  /** The name of the server's only model. */
  async onlyModel(): Promise<string> {
    const { status, text } = await this.send("models");
    const listed = status === 200 ? at(parsed(text), "data") : undefined;
    const names = Array.isArray(listed)
      ? listed.map((model) => at(model, "id")).filter((id) => typeof id === "string")
      : [];
    if (names.length === 1) return this.withoutKey(names[0]);
    throw new InputError({
      code: "which-model",
      message:
        names.length > 0
          ? `The server has ${names.length} models: ${this.quote(names.join(", "))}.`
          : "The server names no model.",
      fix: "Choose one with --model.",
      at: { file: this.options.url },
    });
  }

  /** `body` is the JSON of a request for one choice. */
  async complete(body: string): Promise<Completion> {
    const reply = await this.send("chat/completions", body).catch((error) => {
      if (error instanceof InputError && error.problem.code === "network") return error;
      throw error;
    });
    if (reply instanceof InputError) return { failure: reply.message };
    if (reply.status !== 200) {
      const failure = `The server answered HTTP ${reply.status}${this.reasonIn(reply.text)}.`;
      return { failure, isRefusal: REFUSING_STATUSES.includes(reply.status) };
    }
    const choice = at(parsed(reply.text), "choices", 0);
    const content = at(choice, "message") ? (at(choice, "message", "content") ?? "") : undefined;
    if (typeof content !== "string") return { failure: "The server's answer is not a chat completion." };
    return {
      text: this.withoutKey(content),
      finishReason: this.withoutKey(String(at(choice, "finish_reason") ?? "stop")),
    };
  }

  private async send(endpoint: string, body?: string): Promise<{ status: number; text: string }> {
    const { url: root, apiKey, ...policy } = this.options;
    const url = new URL(root);
    url.pathname = `${url.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1"}/${endpoint}`;
    const post =
      body === undefined ? {} : { method: "POST" as const, body, headers: { "content-type": "application/json" } };
    const reply = await requestText(url.href, { ...policy, ...post, bearer: { origin: url.origin, token: apiKey } });
    if (!FATAL_STATUSES.includes(reply.status)) return reply;
    const { problem } = statusError(reply, url.href);
    // A server that refuses a key often quotes part of it.
    if (reply.status === 401 || reply.status === 403) {
      const fix = `${apiKey ? "It refused the key" : "It needs a key"}: set TOKENLOOM_API_KEY, or in VS Code enter the server again.`;
      throw new InputError({ ...problem, fix });
    }
    const message = `The server answered HTTP ${reply.status}${this.reasonIn(reply.text)}.`;
    throw new InputError({ ...problem, message, fix: "Check --server, which mostly ends in /v1, and --model." });
  }

  private reasonIn(text: string): string {
    const body = parsed(text);
    const reason = [at(body, "error", "message"), at(body, "error"), at(body, "message")].find(
      (part) => typeof part === "string",
    );
    return reason ? ` (${this.quote(reason)})` : "";
  }

  private quote(text: string): string {
    return this.withoutKey(text, 1).slice(0, LONGEST_QUOTE);
  }

  private withoutKey(text: string, shortest = SHORTEST_SECRET): string {
    const { apiKey = "" } = this.options;
    return apiKey.length >= shortest ? text.replaceAll(apiKey, "[key]") : text;
  }
}
