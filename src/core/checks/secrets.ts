// Finds API keys and private keys, by secretlint's rules.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isObject, type Json, keysOf } from "../../json/value";
import { type Edit, type Steps, stringsAt } from "./edits";

export interface Secret {
  /** With its article: "a GitHub token". */
  name: string;
  value: string;
  /** The string of the row that holds it. */
  steps: Steps;
}

const REDACTED = "[REDACTED]";

/** By the library's message ids. Its rules for passwords in URLs are left out: they fire on every tutorial. */
const NAMES: Record<string, string> = {
  AWSAccessKeyID: "an AWS access key id",
  AWSSecretAccessKey: "an AWS secret key",
  ANTHROPIC_API_KEY: "an Anthropic key",
  GITHUB_TOKEN: "a GitHub token",
  IncomingWebhook: "a Slack webhook",
  LINEAR_API_TOKEN: "a Linear token",
  NPM_ACCESS_TOKEN: "an npm token",
  OPENAI_TOKEN: "an OpenAI key",
  OPS_TOKEN: "a 1Password token",
  PrivateKey: "a private key",
  SENDGRID_KEY: "a SendGrid key",
  SHOPIFY_KEY: "a Shopify key",
  SLACK_TOKEN: "a Slack token",
};

/** Common in traces of agents, and not in the library's last version for Node 20. */
const MORE_PATTERNS: [string, RegExp][] = [
  ["a Hugging Face token", /\bhf_[A-Za-z0-9]{34}\b/g],
  ["a Google API key", /\bAIza[\w-]{35}(?![\w-])/g],
  ["a Groq key", /\bgsk_[A-Za-z0-9]{52}\b/g],
  ["an OpenRouter key", /\bsk-or-v1-[0-9a-f]{64}\b/g],
  ["a Stripe key", /\b[sr]k_live_[A-Za-z0-9]{24,99}\b/g],
  ["a GitLab token", /\bglpat-[\w-]{20,99}/g],
];

/** How each of the kinds above starts. Running all rules on every text with a long word would slow the check by a sixth. */
const MAY_HOLD_ONE =
  /-----BEGIN|A(?:3T|[KS]IA|GPA|IDA|ROA|IPA|N[PV]A|Iza)|(?:ACCESS|[Aa]ccess)_?(?:KEY|[Kk]ey)|sk-[\w-]{20}|gh[pousr]_|github_pat_|\.(?:slack|SLACK)\.|lin_api_|npm_|ops_ey|SG\.|shp\w\w_|xox[a-z]-|xapp-|hf_|gsk_|k_live_|glpat-/;
const PLACEHOLDER = /^[^\n]*(?:x{8}|X{8}|EXAMPLE)|^x[a-z]+-\D*$/;
/** Every secret has a run of this many characters of a key. */
const SHORTEST_RUN = 20;
const IS_KEY_CHARACTER = Uint8Array.from({ length: 128 }, (_, code) => +/[\w+/-]/.test(String.fromCharCode(code)));

type Found = Omit<Secret, "steps">;
type Context = Parameters<(typeof rules)[number]["create"]>[0];
type Source = Parameters<NonNullable<ReturnType<(typeof rules)[number]["create"]>["file"]>>[0];

const NONE: Found[] = [];
const reported: Found[] = [];
/** The library's own runner is asynchronous and made for files. Its rules need only these two functions. */
const context = {
  createTranslator:
    () =>
    (id: string, { KEY, TOKEN, ID, URL }: Record<string, string>) => ({
      name: NAMES[id],
      value: KEY ?? TOKEN ?? ID ?? URL,
    }),
  report: ({ message }: { message: Found }) => message.name && reported.push(message),
} as unknown as Context;
const scanners = rules
  .filter(({ meta }) => meta.type === "scanner")
  .map((rule) => rule.create(context, { enableIDScanRule: true }));

/** Looks at about one character in ten of prose, since it runs on every text. */
function hasLongRun(text: string): boolean {
  for (let start = 0; start + SHORTEST_RUN <= text.length; ) {
    let index = start + SHORTEST_RUN - 1;
    while (index >= start && text.charCodeAt(index) < 128 && IS_KEY_CHARACTER[text.charCodeAt(index)]) index--;
    if (index < start) return true;
    start = index + 1;
  }
  return false;
}

function secretsInText(text: string, key: string | number | undefined): Found[] {
  if (!hasLongRun(text) || !(MAY_HOLD_ONE.test(text) || MAY_HOLD_ONE.test(`${key}`))) return NONE;
  if (/^data:[\w/+.-]*;base64,/.test(text)) return NONE;
  // An AWS secret is known only by the name before it. In JSON inside a string, an escape hides where a key starts.
  const named = typeof key === "string" ? `${key}= ${text}` : text;
  for (const content of new Set([named, named.replace(/\\+[nrt"]/g, " ")])) {
    for (const scanner of scanners) scanner.file?.({ content } as Source);
    for (const [name, pattern] of MORE_PATTERNS)
      for (const [value] of content.matchAll(pattern)) reported.push({ name, value });
  }
  const distinct = new Map(reported.splice(0).map((found) => [found.value, found]));
  return [...distinct.values()].filter(({ value }) => !PLACEHOLDER.test(value) && text.includes(value));
}

/** In every string of a value. */
export function secretsIn(value: Json | undefined, steps: Steps = [], secrets: Secret[] = []): Secret[] {
  if (typeof value === "string")
    for (const found of secretsInText(value, steps.at(-1))) secrets.push({ ...found, steps: [...steps] });
  else if (Array.isArray(value) || isObject(value)) {
    const keys = Array.isArray(value) ? undefined : keysOf(value);
    const { length } = keys ?? (value as Json[]);
    for (let index = 0; index < length; index++) {
      const step = keys ? keys[index] : index;
      const item = (value as Record<string, Json>)[step];
      if (typeof item === "string" ? item.length < SHORTEST_RUN : typeof item !== "object") continue;
      steps.push(step);
      secretsIn(item, steps, secrets);
      steps.pop();
    }
  }
  return secrets;
}

export function redact(text: string, secrets: Found[]): string {
  return secrets.reduce((rest, { value }) => rest.replaceAll(value, REDACTED), text);
}

export function redactions(row: Json): Edit[] {
  const secrets = secretsIn(row);
  if (secrets.length === 0) return [];
  // A key that is known by the name before it may stand elsewhere without that name.
  return stringsAt({ steps: [], value: row }, { withMedia: true }).flatMap(({ steps, value }) => {
    const names = new Set(secrets.flatMap((secret) => (value.includes(secret.value) ? [secret.name] : [])));
    return names.size > 0 ? [{ steps, to: redact(value, secrets), what: `Redacted ${[...names].join(" and ")}.` }] : [];
  });
}

const SHORTEST_PIECE = 8;

/** For a message, which may quote only a piece of a secret. */
export function hidePieces(message: string, secrets: Found[]): string {
  return message.replace(/[\w+/-]+/g, (word) => {
    for (let start = 0; start + SHORTEST_PIECE <= word.length; start++)
      if (secrets.some(({ value }) => value.includes(word.slice(start, start + SHORTEST_PIECE)))) return REDACTED;
    return word;
  });
}
