// Asks llama.cpp, Ollama or vLLM for the prompt that it makes of a conversation. No request generates anything.
import { InputError, setOption } from "../contracts/errors";
import { parseJson } from "../json/parse";
import { stringifyJson } from "../json/stringify";
import { isObject, type Json, type JsonObject } from "../json/value";
import { apiMessages, apiTools } from "./chat-messages";
import { type Caller, ConnectionFailed, requestText } from "./http";

/** Earlier versions ignore the request to render only, and would generate. */
const FIRST_RENDERING_OLLAMA = "0.11.5";
const GREETING_TIMEOUT_IN_MS = 10_000;

export interface Chat {
  messages: JsonObject[];
  tools?: JsonObject[];
  variables?: JsonObject;
}

export type ServerPrompt = { text: string; ids?: number[] } | { text?: undefined; ids: number[] } | { refusal: string };

export interface PromptServer {
  runtime: "llama.cpp" | "Ollama" | "vLLM";
  version?: string;
  model?: string;
  /** What Ollama puts before a conversation that has no system message. */
  system?: string;
  stopStrings?: string[];
  promptOf(chat: Chat): Promise<ServerPrompt>;
}

export interface ServerOptions {
  url: string;
  model?: string;
  apiKey?: string;
  timeoutInMs: number;
}

/** `body` is empty unless the request succeeded. */
type Call = (path: string, body?: Record<string, Json | undefined>) => Promise<{ body: JsonObject; failure?: string }>;

const textOf = (value: Json | undefined): string | undefined => (typeof value === "string" ? value : undefined);
const namesIn = (list: Json | undefined, key: string): string[] =>
  Array.isArray(list) ? list.filter(isObject).flatMap((entry) => textOf(entry[key]) ?? []) : [];
const idsOf = (list: Json | undefined): number[] | undefined =>
  Array.isArray(list) && list.every(Number.isInteger) ? (list as number[]) : undefined;

const unusable = ({ url }: ServerOptions, message: string, fix: string): InputError =>
  new InputError({ code: "bad-server", message, fix, at: { file: url } });

export async function connect(options: ServerOptions, caller: Caller): Promise<PromptServer> {
  const call = callsTo(options, caller);
  // llama.cpp answers on some of Ollama's paths too, so it is asked for first.
  const props = (await call("/props")).body;
  if (props.default_generation_settings) return llamaCpp(call, props, options);
  const ollamaVersion = textOf((await call("/api/version")).body.version);
  if (ollamaVersion) return ollama(call, ollamaVersion, options);
  const vllmVersion = textOf((await call("/version")).body.version);
  if (vllmVersion) return vllm(call, vllmVersion, options);
  throw unusable(
    options,
    "This server is no llama.cpp, Ollama or vLLM, and no other kind shows the prompt that it makes.",
    "Check the address and the port, or check the model's files alone.",
  );
}

function callsTo(options: ServerOptions, { signal, environment }: Caller): Call {
  const address = options.url.includes("://") ? options.url : `http://${options.url}`;
  if (!URL.canParse(address))
    throw unusable(options, "This is no server's address.", "Write it as http://127.0.0.1:8080.");
  const base = new URL(address);
  const root = base.pathname.replace(/\/(v1|api)(\/(chat|completions|models|generate).*)?\/?$|\/$/, "");
  // The key goes only to a server that has asked for one.
  let token: string | undefined;
  const call: Call = async (path, sent) => {
    const timeoutInMs = sent ? options.timeoutInMs : Math.min(options.timeoutInMs, GREETING_TIMEOUT_IN_MS);
    const given =
      sent && (Object.fromEntries(Object.entries(sent).filter(([, value]) => value !== undefined)) as JsonObject);
    const { status, text } = await requestText(Object.assign(new URL(base), { pathname: root + path }).href, {
      ...(given && { method: "POST", body: stringifyJson(given), headers: { "content-type": "application/json" } }),
      network: environment.network,
      bearer: { origin: base.origin, token },
      signal,
      timeoutInMs,
      retries: 0,
    }).catch((error) => {
      if (!(error instanceof ConnectionFailed)) throw error;
      const fix = "Start the server, or check its address. For one that is slow to load the model, wait longer.";
      throw new InputError({ ...error.problem, fix, action: setOption("timeout"), at: { file: options.url } });
    });
    if (status === 401 && !token && options.apiKey) {
      token = options.apiKey;
      return call(path, sent);
    }
    if (status === 401) {
      const { problem } = unusable(options, `The server ${token ? "refuses the" : "wants a"} key.`, "Give its key.");
      throw new InputError({ ...problem, action: { kind: "set-secret", secret: "api-key" } });
    }
    const body = objectIn(text);
    if (status === 200) return { body };
    const said = textOf(isObject(body.error) ? body.error.message : (body.error ?? body.message ?? body.detail));
    const failure = (token ? said?.replaceAll(token, "…") : said)?.slice(0, 300) ?? `HTTP ${status}`;
    if (status === 503)
      throw unusable(options, `The server is not ready: ${failure}.`, "Try again once it has loaded the model.");
    return { body: {}, failure };
  };
  return call;
}

function objectIn(text: string): JsonObject {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

function chosenModel(names: string[], { model, url }: ServerOptions): string {
  const found =
    model === undefined
      ? names.length === 1 && names[0]
      : names.find((name) => [model, `${model}:latest`].includes(name));
  if (found) return found;
  const has = names.length === 0 ? "It has no model." : `It has ${names.slice(0, 20).join(", ")}.`;
  throw new InputError({
    code: "bad-server",
    message: `${model === undefined ? "It is not clear which of the server's models is meant." : `The server has no model named ${model}.`} ${has}`,
    fix: "Name the one to ask.",
    action: setOption("serverModel"),
    at: { file: url },
  });
}

const NO_PROMPT = "its reply holds no prompt";

const openAiBody = ({ messages, tools, variables }: Chat): Record<string, Json | undefined> => ({
  messages: apiMessages(messages),
  tools: apiTools(tools),
  chat_template_kwargs: variables,
});

function llamaCpp(call: Call, props: JsonObject, { model }: ServerOptions): PromptServer {
  return {
    runtime: "llama.cpp",
    version: textOf(props.build_info),
    model: model ?? textOf(props.model_alias),
    async promptOf(chat) {
      const rendered = await call("/apply-template", { ...openAiBody(chat), model });
      const text = textOf(rendered.body.prompt);
      if (text === undefined) return { refusal: rendered.failure ?? NO_PROMPT };
      // These are the settings with which it tokenizes a chat's prompt.
      const { body, failure } = await call("/tokenize", {
        content: text,
        add_special: true,
        parse_special: true,
        model,
      });
      const ids = idsOf(body.tokens);
      return ids ? { text, ids } : { refusal: failure ?? NO_PROMPT };
    },
  };
}

async function vllm(call: Call, version: string, options: ServerOptions): Promise<PromptServer> {
  const model = chosenModel(namesIn((await call("/v1/models")).body.data, "id"), options);
  return {
    runtime: "vLLM",
    version,
    model,
    async promptOf(chat) {
      const { body, failure } = await call("/tokenize", { ...openAiBody(chat), model, add_generation_prompt: true });
      const ids = idsOf(body.tokens);
      return ids ? { ids } : { refusal: failure ?? NO_PROMPT };
    },
  };
}

async function ollama(call: Call, version: string, options: ServerOptions): Promise<PromptServer> {
  if (version.localeCompare(FIRST_RENDERING_OLLAMA, "en", { numeric: true }) < 0)
    throw unusable(
      options,
      `Ollama ${version} cannot show a prompt without generating.`,
      `Use ${FIRST_RENDERING_OLLAMA} or later.`,
    );
  const model = chosenModel(namesIn((await call("/api/tags")).body.models, "name"), options);
  const shown = (await call("/api/show", { model })).body;
  if (shown.remote_host)
    throw unusable(
      options,
      `Ollama passes requests for ${model} on to another host.`,
      "Ask for a model that it runs itself.",
    );
  const stops = [...(textOf(shown.parameters) ?? "").matchAll(/^stop +(".*")$/gm)];
  return {
    runtime: "Ollama",
    version,
    model,
    system: textOf(shown.system),
    stopStrings: stops.flatMap(([, quoted]) => textOf(objectIn(`{"stop":${quoted}}`).stop) ?? []),
    async promptOf({ messages, tools }) {
      const chat = { model, messages: apiMessages(messages).map(ollamaMessage), tools: apiTools(tools) };
      const { body, failure } = await call("/api/chat", {
        ...chat,
        stream: false,
        truncate: false,
        _debug_render_only: true,
      });
      const text = isObject(body._debug_info) ? textOf(body._debug_info.rendered_template) : undefined;
      return text === undefined ? { refusal: failure ?? NO_PROMPT } : { text };
    },
  };
}

/** Ollama takes content as one string, a call's arguments as an object, and reasoning as `thinking`. */
function ollamaMessage({ content = "", tool_calls, reasoning_content, ...rest }: JsonObject): JsonObject {
  const calls = (Array.isArray(tool_calls) ? tool_calls.filter(isObject) : []).map((call) => {
    const { name, arguments: given } = call.function as JsonObject;
    return { ...call, function: { name, arguments: objectIn(String(given)) } };
  });
  return {
    ...rest,
    content: Array.isArray(content) ? namesIn(content, "text").join("") : content,
    ...(reasoning_content && { thinking: reasoning_content }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
