// Quick Picks of a tokenizer's own special tokens.

import * as vscode from "vscode";
import type { bundleChoicesJob } from "../../contracts/bundle";
import type { JobResult } from "../../contracts/job";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { escaped, unescaped } from "../options/fields";
import { showPick } from "../show-pick";

export type Choices = JobResult<typeof bundleChoicesJob>;

type TokenItem = vscode.QuickPickItem & { token?: string };

const OTHER: TokenItem = { label: "$(edit) Other…", alwaysShow: true };

export async function askText(title: string, label: string, value: string): Promise<string> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: `${label}. Write a line break as \\n and a backslash as \\\\.`,
    value: escaped(value),
    ignoreFocusOut: true,
    validateInput: (text) => (unescaped(text) === undefined ? "A backslash must start an escape, such as \\n." : null),
  });
  return unescaped(orCancel(typed)) ?? "";
}

/** `first` leads the list, and each of `trained` says so. */
function tokenItems(
  { special_tokens, knows_training }: Choices,
  first: string[],
  trained: (string | null)[],
): TokenItem[] {
  const ids = new Map(special_tokens.map(({ token, id }) => [token, id]));
  return [...new Set([...first, ...ids.keys()])].map((token) => ({
    token,
    label: withoutIcons(escaped(token)),
    description: [
      ids.has(token) && `id ${ids.get(token)}`,
      knows_training && trained.includes(token) && "as in training",
    ]
      .filter(Boolean)
      .join(" · "),
  }));
}

/** Gives "" for none. */
export async function pickStartToken(
  title: string,
  choices: Choices,
  isRequired: boolean,
  current: string,
): Promise<string> {
  const hasNone = choices.knows_training && choices.start_token === null;
  const description = hasNone ? "as in training" : undefined;
  const none = isRequired ? [] : [{ token: "", label: "$(circle-slash) No start token", description }];
  const tokens = tokenItems(choices, current ? [current] : [], [choices.start_token]);
  const items = current ? [tokens[0], ...none, ...tokens.slice(1)] : [...none, ...tokens];
  const placeHolder =
    isRequired && hasNone
      ? "Choose the start token. Training has none, but a .task always sends one"
      : "Choose the start token";
  const item = orCancel(await showPick([...items, OTHER], { title, placeHolder, ignoreFocusOut: true }));
  return item.token ?? askText(title, "The start token", current);
}

export async function pickStopTokens(title: string, choices: Choices, current: string[]): Promise<string[]> {
  const items = tokenItems(choices, current, choices.stop_tokens).map(
    (item): TokenItem => ({ ...item, picked: current.includes(item.token ?? "") }),
  );
  const options = {
    title,
    placeHolder: "Choose the tokens that end a reply",
    ignoreFocusOut: true,
    canPickMany: true,
  } as const;
  for (;;) {
    const picked = orCancel(await showPick([...items, OTHER], options));
    const typed = picked.includes(OTHER) ? await askText(title, "Another stop token", "") : "";
    const tokens = [...picked.map(({ token }) => token ?? typed)].filter(Boolean);
    if (tokens.length > 0) return tokens;
  }
}
