import { diffArrays } from "diff";

export interface Stretch {
  text: string;
  /** The other answer lacks it. */
  isOwn: boolean;
}

/** Below this share of common text, marks would cover nearly everything and show nothing. */
const LEAST_SHARED = 0.3;
/** Any two answers share stray words, so only runs of this many characters count as common text. */
const SHORTEST_PHRASE = 16;
/** The search takes time in the square of this. */
const MOST_EDITS = 1500;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Words with the spaces after them, so that a space alone never counts as common text. */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const { segment } of segmenter.segment(text)) {
    if (words.length > 0 && /^ +$/.test(segment)) words[words.length - 1] += segment;
    else words.push(segment);
  }
  return words;
}

function stretchesOf(words: string[], changes: { count: number; added: boolean; removed: boolean }[]): Stretch[] {
  let end = 0;
  return changes.flatMap(({ count, added, removed }) => {
    end += count;
    const text = words.slice(end - count, end).join("");
    const marked = added || removed ? text.trimEnd() : "";
    return [
      { text: marked, isOwn: true },
      { text: text.slice(marked.length), isOwn: false },
    ].filter((stretch) => stretch.text !== "");
  });
}

/** Both texts in stretches, or nothing if they have little in common. */
export function differences(first: string, second: string): [Stretch[], Stretch[]] | undefined {
  const [before, after] = [wordsOf(first), wordsOf(second)];
  const trimmed = (words: string[]): string[] => words.map((word) => word.trimEnd());
  const changes = diffArrays(trimmed(before), trimmed(after), { maxEditLength: MOST_EDITS });
  if (!changes) return undefined;
  const stretches: [Stretch[], Stretch[]] = [
    stretchesOf(
      before,
      changes.filter(({ added }) => !added),
    ),
    stretchesOf(
      after,
      changes.filter(({ removed }) => !removed),
    ),
  ];
  const shorter = Math.min(first.length, second.length);
  const phrases = stretches[0].filter(
    ({ text, isOwn }) => !isOwn && text.length >= Math.min(SHORTEST_PHRASE, shorter / 3),
  );
  const numShared = phrases.reduce((sum, { text }) => sum + text.length, 0);
  return numShared < LEAST_SHARED * shorter ? undefined : stretches;
}
