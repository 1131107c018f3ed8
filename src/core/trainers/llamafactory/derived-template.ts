// With no template named, the trainer makes slots from four renderings of the model's Jinja template.
import type { Message } from "../../records/record";
import { crash } from "../failure";
import type { StartContext } from "../profile";
import { framedPiece } from "../sequence";
import { CONTENT, type SlotTemplate } from "./template";

const lengthOf = (text: string): number => [...text].length;
const after = (text: string, ...before: string[]): string => [...text].slice(lengthOf(before.join(""))).join("");

/** The characters of `long` that a walk along `short` passes over. */
function extraIn(long: string, short: string): string {
  const wanted = [...short];
  let [extra, at] = ["", 0];
  for (const character of long) {
    if (at === wanted.length) break;
    if (character === wanted[at]) at++;
    else extra += character;
  }
  return extra;
}

export function derivedTemplate(defaults: SlotTemplate, { tokenizer, chatTemplate }: StartContext): SlotTemplate {
  const prefix = tokenizer.decode(framedPiece(tokenizer, "", {}).ids);
  const turn = (role: string, content = CONTENT): Message => ({ role, content });
  const render = (generationPrompt: boolean, ...messages: Message[]): string =>
    after(chatTemplate().render({ messages }, { generationPrompt, verbatim: true }).text, prefix);
  const system = render(false, turn("system"));
  const withEmptySystem = render(true, turn("system", ""), turn("user"));
  let user = render(true, turn("user"));
  const answer = after(render(false, turn("user"), turn("assistant")), user);
  const assistant = answer.replaceAll("<think>", "").replaceAll("</think>", "").replace(/^\n+/, "");
  let defaultSystem = "";
  if (lengthOf(user) > lengthOf(withEmptySystem)) {
    defaultSystem = extraIn(user, withEmptySystem);
    user = after(
      user,
      system.replace(CONTENT, () => defaultSystem),
    );
  }
  if (![system, user, assistant].every((slot) => /\{\{[a-z_]\w*\}\}/i.test(slot)))
    crash("It cannot make a template of its own from the model's.", "Set template in the config.");
  return {
    ...defaults,
    className: answer.includes("<think>") ? "ReasoningTemplate" : "Template",
    prefix: [prefix],
    system: [system],
    user: [user],
    observation: [user],
    assistant: [assistant],
    call: { ...defaults.call, slots: [assistant] },
    defaultSystem,
  };
}
