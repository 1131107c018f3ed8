import type { VNode } from "preact";
import { searchPattern } from "../../src/contracts/rows-view";

const MOST_MARKS = 500;

/** Text with the matches of a search marked. */
export function Marked({ text, search }: { text: string; search: string }): VNode {
  const pieces: (string | VNode)[] = [];
  let end = 0;
  for (const match of search ? text.matchAll(searchPattern(search, "g")) : []) {
    if (pieces.length === MOST_MARKS * 2) break;
    pieces.push(text.slice(end, match.index), <mark key={match.index}>{match[0]}</mark>);
    end = match.index + match[0].length;
  }
  return <>{[...pieces, text.slice(end)]}</>;
}
