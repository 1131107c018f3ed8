// A job's settings as one Quick Pick: Enter starts it, and any other line changes one setting.
import * as vscode from "vscode";
import { formatNumber } from "../../contracts/wording";
import { withoutIcons } from "../notify";
import { type ReviewItem, reviewUntilAccepted, separator } from "../review-loop";

export interface Setting<Values> {
  label: string;
  value: string;
  /** Asks for the new value. Nothing leaves it as it was. */
  change(): Promise<Partial<Values> | undefined> | Partial<Values>;
}

interface Review<Values> {
  title: string;
  /** The first line: "Train". */
  action: string;
  values: Values;
  settings(values: Values): (Setting<Values> | false)[];
}

export function reviewSettings<Values>({ title, action, values, settings }: Review<Values>): Promise<Values> {
  const itemsOf = (current: Values): ReviewItem<Values>[] => [
    { label: `$(play) ${action}` },
    separator("settings"),
    ...settings(current).flatMap((setting) =>
      setting ? { label: setting.label, description: withoutIcons(setting.value), change: setting.change } : [],
    ),
  ];
  return reviewUntilAccepted(values, itemsOf, { title, placeHolder: "Press Enter to start, or choose a setting" });
}

interface NumberRules {
  prompt: string;
  least: number;
  /** What no value means. Without it a value is needed. */
  blank?: string;
}

export function numberSetting<Values, Key extends keyof Values>(
  values: Values & { [K in Key]?: number },
  key: Key,
  label: string,
  { prompt, least, blank }: NumberRules,
): Setting<Values> {
  const now: number | undefined = values[key];
  const parse = (text: string): number | undefined => {
    const [, digits, thousands] = /^(\d{1,12})(k?)$/i.exec(text.replace(/[\s,_]/g, "")) ?? [];
    return digits === undefined ? undefined : Number(digits) * (thousands ? 1000 : 1);
  };
  return {
    label,
    value: now === undefined ? (blank ?? "") : formatNumber(now),
    async change() {
      const typed = await vscode.window.showInputBox({
        title: label,
        prompt: blank ? `${prompt} Leave it empty for "${blank}".` : prompt,
        value: String(now ?? ""),
        ignoreFocusOut: true,
        validateInput: (text) =>
          (blank && !text.trim()) || (parse(text) ?? -1) >= least
            ? undefined
            : `Type a whole number of at least ${formatNumber(least)}.`,
      });
      return typed === undefined ? undefined : ({ [key]: parse(typed) } as Partial<Values>);
    },
  };
}

export function choiceSetting<Values, Key extends keyof Values>(
  values: Values,
  key: Key,
  label: string,
  choices: { value: Values[Key]; label: string; detail?: string }[],
): Setting<Values> {
  return {
    label,
    value: choices.find(({ value }) => value === values[key])?.label ?? String(values[key]),
    async change() {
      const picked = await vscode.window.showQuickPick(choices, { title: label, ignoreFocusOut: true });
      return picked && { ...values, [key]: picked.value };
    },
  };
}

export function switchSetting<Values>(values: Values, key: keyof Values, label: string, on: string): Setting<Values> {
  return { label, value: values[key] ? on : "Off", change: () => ({ [key]: !values[key] }) as Partial<Values> };
}
