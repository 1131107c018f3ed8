import { diffArrays } from "diff";

export interface Stretch {
  text: string;
  /** The other answer lacks it. */
  isOwn: boolean;
}

/** Below this share of common text, marks would cover nearly everything and show nothing. */
const LEAST_SHARED = 0.3;
/** The search takes time in the square of this. */
const MOST_EDITS = 1500;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Words with the spaces after them, so that two spaces alone never count as common text. */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const { segment } of segmenter.segment(text)) {
    if (words.length > 0 && /^ +$/.test(segment)) words[words.length - 1] += segment;
    else words.push(segment);
  }
  return words;
}

/** Both texts in stretches, or nothing if they have little in common. */
export function differences(first: string, second: string): [Stretch[], Stretch[]] | undefined {
  const changes = diffArrays(wordsOf(first), wordsOf(second), { maxEditLength: MOST_EDITS });
  if (!changes) return undefined;
  const stretches = changes.map(({ value, added, removed }) => ({
    text: value.join(""),
    isOwn: added || removed,
    added,
    removed,
  }));
  const numShared = stretches.reduce((sum, { text, isOwn }) => sum + (isOwn ? 0 : text.length), 0);
  if (numShared < LEAST_SHARED * Math.min(first.length, second.length)) return undefined;
  return [stretches.filter(({ added }) => !added), stretches.filter(({ removed }) => !removed)];
}
