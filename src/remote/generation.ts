// Chat completions from any OpenAI-compatible server.
import { InputError } from "../contracts/errors";
import { stringifyJson } from "../json/stringify";
import type { JsonObject } from "../json/value";
import { apiMessages, apiTools, type ReplyMessage, readReply } from "./chat-messages";
import { type RequestOptions, requestText, statusError } from "./http";

export interface ServerOptions
  extends Pick<RequestOptions, "network" | "signal" | "timeoutInMs" | "retries" | "onRetry"> {
  /** The API's root, such as `http://127.0.0.1:8080/v1`. With no path, `/v1` is meant. */
  url: string;
  apiKey?: string;
}

/** A request for one choice. Its turns and tools are as chat templates take them. */
export type ChatRequest = JsonObject & { messages: JsonObject[]; max_tokens: number; seed: number };

export type Completion =
  | (ReplyMessage & { finishReason: string })
  /** This prompt got no answer, which need not be so for the next. A refusal would be the same at another try. */
  | { failure: string; isRefusal?: boolean };

/** These say that the address, the model or the key is wrong, and so would every other request. */
const FATAL_STATUSES = [401, 402, 403, 404, 405];
const REFUSING_STATUSES = [400, 413, 422];
/** OpenAI's codes for a parameter that the model does not take, whatever the prompt. */
const PARAMETER_FAULTS = ["unsupported_parameter", "unsupported_value", "unknown_parameter"];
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
  /** OpenAI's reasoning models know the limit only by its newer name, and many other servers only by this one. */
  private limitName: "max_tokens" | "max_completion_tokens" = "max_tokens";
  private takesSeed = true;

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
      fix: "Name the model to ask.",
      action: { kind: "set-option", option: "model" },
      at: { file: this.options.url },
    });
  }

  async complete(request: ChatRequest): Promise<Completion> {
    const { limitName, takesSeed } = this;
    const { max_tokens, seed, ...rest } = request;
    const body = stringifyJson({
      ...rest,
      messages: apiMessages(request.messages),
      tools: apiTools(request.tools),
      [limitName]: max_tokens,
      seed: takesSeed ? seed : undefined,
    });
    const reply = await this.send("chat/completions", body).catch((error) => {
      if (error instanceof InputError && error.problem.code === "network") return error;
      throw error;
    });
    if (reply instanceof InputError) return { failure: reply.message };
    if (reply.status === 200) return this.completionIn(reply.text);
    const failure = `The server answered HTTP ${reply.status}${this.reasonIn(reply.text)}.`;
    if (!REFUSING_STATUSES.includes(reply.status)) return { failure };

    const [code, parameter] = ["code", "param"].map((key) => String(at(parsed(reply.text), "error", key)));
    const isUnknown = /unsupported|not supported|unknown|unrecognized|extra_forbidden/i.test(reply.text);
    if (
      isUnknown &&
      limitName === "max_tokens" &&
      (parameter === limitName || reply.text.includes("max_completion_tokens"))
    ) {
      this.limitName = "max_completion_tokens";
      return this.complete(request);
    }
    if (isUnknown && takesSeed && /(param\w*|name|argument|supplied|loc)\W+(body\W+)?seed\b/i.test(reply.text)) {
      this.takesSeed = false;
      return this.complete(request);
    }
    if (!PARAMETER_FAULTS.includes(code) || !["model", "temperature", limitName].includes(parameter))
      return { failure, isRefusal: true };
    throw new InputError({
      code: "generation-failed",
      message: failure,
      ...(parameter === "temperature"
        ? { fix: "Use a temperature of 1.", action: { kind: "set-option", option: "temperature", value: 1 } }
        : {
            fix: "Check the model's name and the longest generation.",
            action: { kind: "set-option", option: "maxNewTokens" },
          }),
      at: { file: this.options.url },
    });
  }

  private completionIn(text: string): Completion {
    const choice = at(parsed(text), "choices", 0);
    const message = readReply(at(choice, "message"));
    // A gateway that has already sent its status reports a failure in the body.
    if (!message) return { failure: `The server's answer is not a chat completion${this.reasonIn(text)}.` };
    return {
      text: this.withoutKey(message.text),
      reasoning: this.withoutKey(message.reasoning),
      calls: message.calls.map((call) => ({ ...call, arguments: this.withoutKey(call.arguments) })),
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
      throw new InputError({ ...problem, fix, action: { kind: "set-secret", secret: "api-key" } });
    }
    const message = `The server answered HTTP ${reply.status}${this.reasonIn(reply.text)}.`;
    const fix = "Check the model's name and the address, which mostly ends in /v1.";
    throw new InputError({ ...problem, message, fix, action: { kind: "set-option", option: "server" } });
  }

  private reasonIn(text: string): string {
    const body = parsed(text);
    const places = [
      ["error", "message"],
      ["error"],
      ["message"],
      ["detail"],
      ["detail", 0, "msg"],
      [0, "error", "message"],
    ];
    const reason = places.map((path) => at(body, ...path)).find((part) => typeof part === "string");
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
