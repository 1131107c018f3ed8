// A mapping for rows of no known shape. Both a column's name and its values must speak for it; otherwise there is none.
import type { MapField } from "../../contracts/shapes";
import { parseCell } from "../../json/cell";
import { entriesOf, isObject, type Json, keysOf } from "../../json/value";
import { holdsTurns, isTurn, KNOWN_ROLES, ROLE_ALIASES } from "./turns";

export type Mapping = Partial<Record<MapField, string>>;

interface Candidate {
  path: string;
  /** The words of its name, in lower case, without those that say nothing, as in `question_text`. */
  words: string[];
  values: Json[];
  kind: "text" | "turns" | "other";
  meanLength: number;
}

const QUESTION = /^(question|instruction|prompt|query|problem|request|user|human|q|inputs?|frage|pregunta|问题)$/;
const ANSWER =
  /^(answer|response|outputs?|completion|reply|solution|assistant|bot|gpt|targets?|a|antwort|respuesta|回答|答案)$/;
const PASSAGE = /^(context|passage|paragraph|article|document|story|inputs?)$/;
const TEXT = /^(text|contents?|body|document|article|story|code|sentence|paragraph|passage|markdown)$/;
const CHOSEN = /^(chosen|preferred|accepted|better|good|winner|winning|positive)$/;
const REJECTED = /^(rejected|dispreferred|worse|bad|loser|losing|negative)$/;
/** A column that says something about a text, and is not that text. */
const ABOUT = /^(ids?|uuid|type|kind|category|lang|language|source|model|score|rating|name|url|title|label|key|hash)$/;
const SPEAKER = /^(role|from|speaker|author|sender|who|participant)$/i;
const UTTERANCE = /^(content|value|text|utterance|message|msg|body)$/i;

export function suggestMapping(sample: Json[]): Mapping | undefined {
  const all = candidatesIn(sample);
  const usable = all.filter(({ kind, words }) => kind !== "other" && !words.some((word) => ABOUT.test(word)));
  const texts = usable.filter(({ kind }) => kind === "text");
  const system = only(texts.filter(({ words }) => words[0] === "system"));
  const others = usable.filter((column) => column !== system);
  const withSystem = (mapping: Mapping): Mapping =>
    system && !/^system(_prompt)?$/i.test(system.path) ? { ...mapping, system: system.path } : mapping;

  const [chosen, rejected] = [CHOSEN, REJECTED].map((pattern) =>
    others.filter(({ words }) => words.some((word) => pattern.test(word))),
  );
  const questions = named(others, QUESTION);
  if (chosen.length > 0 && rejected.length > 0) {
    const prompt = only(questions);
    if (chosen.length > 1 || rejected.length > 1 || (!prompt && chosen[0].kind === "text")) return undefined;
    return withSystem({ ...(prompt && { prompt: prompt.path }), chosen: chosen[0].path, rejected: rejected[0].path });
  }

  const answers = named(others, ANSWER);
  const lists = others.filter(({ kind }) => kind === "turns");
  if (lists.length > 1) return undefined;
  if (lists.length === 1) {
    const [{ path, values }] = lists;
    const answer = only(answers.filter(({ kind }) => kind === "text"));
    if (answer && questions.includes(lists[0])) return { prompt: path, completion: answer.path };
    return withSystem({ messages: path, ...turnKeysOf(values[0]) });
  }

  // An answer such as "B" means nothing without the choices, which no field takes.
  if (all.some(({ words }) => words.some((word) => /^(choices?|options?|distractor|endings?)\d*$/.test(word))))
    return undefined;
  const question = only(questions) ?? only(questions.filter(({ words }) => !PASSAGE.test(words.join())));
  // Of a worked solution and its final answer, the solution is what a model is taught.
  const isWorked = answers.length === 2 && answers.some(({ words }) => words.join() === "solution");
  const answer = isWorked ? answers.toSorted((a, b) => b.meanLength - a.meanLength)[0] : only(answers);
  if (question && answer) {
    const passages = named(others, PASSAGE).filter((column) => column !== question);
    if (passages.length > 1) return undefined;
    return withSystem(
      passages.length === 1
        ? { instruction: question.path, input: passages[0].path, output: answer.path }
        : { user: question.path, assistant: answer.path },
    );
  }
  // ms-swift's rows for pretraining.
  if (all.length === 1 && answer?.kind === "text") return { text: answer.path };
  const hasRoleName = all.some(({ words }) => words.some((word) => QUESTION.test(word) || ANSWER.test(word)));
  const text = hasRoleName ? undefined : only(named(texts, TEXT));
  const isLongest = text && texts.every((column) => column === text || column.meanLength * 4 < text.meanLength);
  return isLongest ? { text: text.path } : undefined;
}

function only<Item>(items: Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** Those whose whole name fits, or else those whose last word does, as `user_question` and `gold_answer`. */
function named(columns: Candidate[], pattern: RegExp): Candidate[] {
  const exact = columns.filter(({ words }) => words.length === 1 && pattern.test(words[0]));
  if (exact.length > 0) return exact;
  return columns.filter(({ words }) => {
    const last = words.at(-1) ?? "";
    return last.length > 1 && pattern.test(last) && !words.some((word) => /^(wrong|incorrect|false)$/.test(word));
  });
}

function candidatesIn(sample: Json[]): Candidate[] {
  const columns = new Map<string, { key: string; values: Json[] }>();
  const add = (path: string, key: string, value: Json): void => {
    if (!columns.has(path)) columns.set(path, { key, values: [] });
    if (value !== null && value !== "") columns.get(path)?.values.push(value);
  };
  for (const row of sample.filter(isObject)) {
    for (const [key, value] of entriesOf(row)) {
      add(key, key, value);
      // A request that was logged or batched has its turns one level down.
      if (isObject(value))
        for (const [inner, list] of entriesOf(value))
          if (Array.isArray(list) && holdsTurns(list)) add(`${key}.${inner}`, inner, list);
    }
  }
  return [...columns].map(([path, { key, values }]) => {
    const strings = values.filter((value) => typeof value === "string");
    const isMost = (some: unknown[]): boolean => some.length > 0 && some.length >= 0.9 * values.length;
    const words =
      key
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu) ?? [];
    const telling = words.filter((word) => !/^(text|content|message|msg|str|body)$/.test(word));
    const isIdentifier = (text: string): boolean => /^(https?:\S+|(?=\S*\d)(?=\S*[a-z])[\w-]{6,})$/i.test(text);
    const isText = isMost(strings) && !isMost(strings.filter(isIdentifier));
    const isTurns = isMost(values.filter((value) => turnKeysOf(value) !== undefined));
    return {
      path,
      words: telling.length > 0 ? telling : words.slice(-1),
      values,
      kind: isTurns ? "turns" : isText ? "text" : "other",
      meanLength: strings.reduce((sum, { length }) => sum + length, 0) / Math.max(strings.length, 1),
    };
  });
}

/** For a list of turns, the keys inside a turn that need mapping. */
function turnKeysOf(value: Json): Mapping | undefined {
  const list = typeof value === "string" ? parseCell(value) : value;
  if (!Array.isArray(list) || !isObject(list[0])) return undefined;
  if (isTurn(list[0])) return {};
  const [role, content] = [SPEAKER, UTTERANCE].map((pattern) =>
    only(keysOf(list[0] as never).filter((key) => pattern.test(key))),
  );
  if (role === undefined || content === undefined) return undefined;
  const speaker = String(list[0][role]).toLowerCase();
  return KNOWN_ROLES.has(speaker) || ROLE_ALIASES.has(speaker) ? { role, content } : undefined;
}
