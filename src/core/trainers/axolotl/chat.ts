// `type: chat_template`.
import { InputError } from "../../../contracts/errors";
import type { Json } from "../../../json/value";
import type { RowNote, TokenRange } from "../../encode/encoder";
import type { TemplateSource } from "../../encode/spec";
import type { Message } from "../../records/record";
import type { Shape } from "../../records/shape";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash, RowFailure, refuse } from "../failure";
import type { RowEncoder, StartContext } from "../profile";
import { keepFirst, sequenceOf } from "../sequence";
import { findTurn } from "./find-turn";
import { fitted } from "./length";
import { messageKeysOf } from "./message-keys";
import { isTrue, textIn } from "./python-row";
import type { ChatSettings, EndChoice, Settings } from "./settings";
import { trainDetails } from "./train-details";
import { rolesOf, threadReader } from "./turns";

/** An end token belongs to a turn if at most this many tokens stand between them. */
const MAX_GAP_IN_TOKENS = 3;

interface EndRule {
  ids: number[];
  choice: EndChoice;
}

export function chatEncoder(
  settings: Settings,
  chat: ChatSettings,
  templates: TemplateSource[],
  shape: Shape,
  { tokenizer, chatTemplate }: StartContext,
): RowEncoder {
  const template = chatTemplate(templates);
  const threadOf = threadReader(chat, messageKeysOf(templates[0].source), shape);
  const endRules = endRulesOf(settings, chat, templates[0], tokenizer);
  const locatesEveryTurn = endRules.some(({ choice }) => choice === "all");
  const trainsEnds = endRules.some(({ choice }) => choice !== "none");
  const roles = rolesOf(chat);
  const rolesToTrain = chat.rolesToTrain.map((role) => roles.get(role) ?? role);
  const variables = settings.templateVariables;
  const options = { variables, verbatim: true, generationPrompt: isTrue(variables?.add_generation_prompt) };
  const { thinkingKey, messagesColumn = "messages" } = chat;

  return ({ value, record }, { spans: wantsSpans }) => {
    const { messages, tools, shift } = threadOf(value);
    const { text } = template.render({ messages, tools }, options);
    const { ids, spans } = tokenizer.encodeWithSpans(text);
    if (!spans) refuse("This tokenizer does not say where its tokens stand in the text, so turns cannot be found.");
    const mask = new Uint8Array(ids.length);
    let untrainedEnd: number | undefined;
    const lastEnds = endRules.map(() => -1);
    const pathOf = (index: number): string => `${messagesColumn}[${Math.max(index + shift, 0)}]`;

    const find = (index: number, standIn: (placeholder: string) => Message): TokenRange | undefined => {
      if (index === 0 && messages[0].role === "system" && settings.skipsFirstSystemTurn) return undefined;
      try {
        return findTurn(
          text,
          spans,
          (placeholder) =>
            template.render({ messages: messages.with(index, standIn(placeholder)), tools }, options).text,
        );
      } catch (error) {
        if (!(error instanceof RowFailure)) throw error;
        const cause = `It renders ${pathOf(index)} with nothing but a role and a content, to find the turn.`;
        return crash(`${cause} ${error.failure.problem.message}`, "Use another template.", pathOf(index));
      }
    };

    for (const [index, turn] of messages.entries()) {
      const { role, training, training_detail: details, reasoning_training_detail: thinkingDetails } = turn;
      const hasDetails = isTrue(details) || isTrue(thinkingDetails);
      const isTrained =
        training !== undefined
          ? isTrue(training)
          : (details ?? thinkingDetails) !== undefined
            ? hasDetails
            : settings.trainOnInputs || rolesToTrain.includes(role);
      if (!isTrained && !locatesEveryTurn) continue;

      const thinking = turn[thinkingKey];
      const thinkingKept = hasDetails && thinking !== undefined ? { [thinkingKey]: thinking } : undefined;
      const range = find(index, (content) => ({ role, content, ...thinkingKept }));
      const markDetails = (at: TokenRange | undefined, key: string, ranges: Json | undefined): void => {
        if (at && ranges && isTrue(ranges))
          trainDetails(mask, at.start, textIn(turn[key], `${pathOf(index)}.${key}`), ranges, tokenizer);
      };
      if (isTrained && range && !hasDetails) mask.fill(1, range.start, range.end);
      if (isTrained) markDetails(range, "content", details);
      if (isTrained && thinkingKept && isTrue(thinkingDetails)) {
        const content = turn.content ?? "";
        const at = find(index, (placeholder) => ({ role, content, [thinkingKey]: placeholder }));
        markDetails(at, thinkingKey, thinkingDetails);
      }

      let end = range?.end ?? -1;
      for (const [rule, { ids: endIds, choice }] of endRules.entries()) {
        const at = endTokenNear(ids, endIds, range?.end ?? -1);
        if (at < 0) continue;
        lastEnds[rule] = at;
        if (choice === "all" || (choice === "turn" && isTrained)) mask[at] = 1;
        end = Math.max(end, at + 1);
      }
      if (isTrained && range && role === "assistant" && end === range.end && trainsEnds) untrainedEnd ??= end;
    }
    for (const [rule, at] of lastEnds.entries()) if (at >= 0 && endRules[rule].choice === "last") mask[at] = 1;

    const sequence = sequenceOf({ text, ids, spans: wantsSpans ? spans : undefined }, mask, keepFirst(ids.length));
    const outcome = fitted(sequence, settings, record ? undefined : { kind: "conversation", messages, tools });
    return untrainedEnd === undefined ? outcome : { ...outcome, notes: [endUntrained(tokenizer, ids[untrainedEnd])] };
  };
}

/** `id` is that of the token after the answer, if there is one. */
function endUntrained(tokenizer: Tokenizer, id: number | undefined): RowNote {
  const token = tokenizer.addedTokens.find((added) => added.id === id)?.content;
  return {
    code: "trainer-end-untrained",
    severity: "warning",
    message: token
      ? `An answer ends with ${token}, which axolotl does not train: it is not the eos token, nor in eot_tokens.`
      : "axolotl finds neither the eos token nor one of eot_tokens after an answer, so it trains no end.",
    fix: token
      ? `Add ${token} to eot_tokens, or make it the eos_token of special_tokens.`
      : "Make the template's end of a turn one token, as the eos_token of special_tokens.",
  };
}

/** For a turn that was not found, `from` is -1, where Python reads the last token and then the first ones. */
function endTokenNear(ids: Uint32Array, endIds: number[], from: number): number {
  if (from < 0 && endIds.includes(ids[ids.length - 1])) return -1;
  for (let at = Math.max(from, 0); at <= from + MAX_GAP_IN_TOKENS; at++) if (endIds.includes(ids[at])) return at;
  return -1;
}

function endRulesOf(settings: Settings, chat: ChatSettings, template: TemplateSource, tokenizer: Tokenizer): EndRule[] {
  const eos: string | undefined = tokenizer.config.specialTokens.eos_token;
  const eosId = eos === undefined ? undefined : tokenizer.tokenToId(eos);
  const eosIds = eosId === undefined ? [] : [eosId];
  const given = settings.eotTokens;
  const eosRule = { ids: eosIds, choice: chat.trainOnEos };
  if (!given || (given.length === 1 && given[0] === eos)) return [{ ids: eosIds, choice: chat.trainOnEot }, eosRule];

  const stop = (message: string, fix: string): never => {
    throw new InputError({ code: "bad-trainer-config", message, fix, at: settings.eotTokensAt });
  };
  const tokens = given.filter((token) => template.source.includes(token));
  const ids = tokens.map((token) => {
    const encoded = tokenizer.encode(token);
    if (encoded.length === 1) return encoded[0];
    return stop(`axolotl will stop: ${token} of eot_tokens is ${encoded.length} tokens.`, "List it under tokens too.");
  });
  if (eos !== undefined && tokens.includes(eos) && chat.trainOnEos !== chat.trainOnEot)
    stop(
      `axolotl will stop: ${eos} is the eos token and in eot_tokens.`,
      "Give train_on_eos and train_on_eot one value.",
    );
  return [{ ids, choice: chat.trainOnEot }, eosRule];
}
