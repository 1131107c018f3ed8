// Several values after one flag. Commander's variadic options would swallow a DATA that comes after them.
import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { isRemote } from "../contracts/address";

/** A flag that collects its values. */
export class ListOption extends Option {
  /** Tells a value from any other word. Absent where any text is a value. */
  accepts?: (word: string) => boolean;
}

/** A word after a list's first value: one more value, or DATA. */
interface Follower {
  index: number;
  word: string;
  list: ListOption;
}

/** Rewrites `--ignore a b DATA` as `--ignore a --ignore=b DATA`. A recipe may have its DATA already. */
export function spreadLists(command: Command, args: string[], { hasData = false } = {}): string[] {
  const followers: Follower[] = [];
  let hasRoomForData = command.registeredArguments.length > 0;
  let list: ListOption | undefined;
  for (let index = 0; index < args.length; index++) {
    const word = args[index];
    if (word === "--") {
      hasRoomForData &&= index === args.length - 1;
      break;
    }
    if (word.length > 1 && word.startsWith("-")) {
      const option = command.options.find(({ long }) => long === word.split("=", 1)[0]);
      if (option?.required && word === option.long) index++;
      list = option instanceof ListOption ? option : undefined;
    } else if (list) followers.push({ index, word, list });
    else hasRoomForData = false;
  }
  const data = hasRoomForData ? dataAmong(followers.toReversed(), hasData) : undefined;
  const spread = [...args];
  const takesSeveral = command.registeredArguments[0]?.variadic;
  for (const { index, word, list } of followers) {
    const isData = index === data?.index || (takesSeveral && list.accepts?.(word) === false);
    if (!isData) spread[index] = `${list.long}=${word}`;
  }
  return spread;
}

function dataAmong(lastFirst: Follower[], hasData: boolean): Follower | undefined {
  const misfit = lastFirst.find(({ word, list }) => list.accepts?.(word) === false);
  if (misfit || hasData) return misfit;
  return (
    lastFirst.find(({ word }) => word === "-" || isRemote(word) || existsSync(word)) ??
    lastFirst.find(({ list }) => !list.accepts)
  );
}
