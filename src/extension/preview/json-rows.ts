// The rows in the text of a JSON file, which may be half typed. Nothing here knows VS Code.

export const HEAD_LENGTH = 8192;

const ROW_KEY =
  /"(messages|conversations?|instruction|prompt|completion|text|chosen|question|query|response|output|input_ids)"\s*:/i;

export const isArrayOfObjects = (head: string): boolean => /^\s*\[\s*\{/.test(head);

/** Whether a file starts like a dataset: an array of objects, or one object a line, with a key that rows often have. */
export function startsWithRows(head: string): boolean {
  return (isArrayOfObjects(head) || /^\s*\{.*\}\s*?\n\{/.test(head)) && ROW_KEY.test(head);
}

/** Where each object of the outer array starts and ends. A string ends with its line, so one typo spoils few rows. */
export function scanRows(text: string): { starts: number[]; ends: number[] } {
  const [starts, ends]: number[][] = [[], []];
  const marks = /["{}]/g;
  const stringMarks = /["\\\n]/g;
  let depth = 0;
  while (marks.test(text)) {
    const mark = text[marks.lastIndex - 1];
    if (mark === '"') {
      stringMarks.lastIndex = marks.lastIndex;
      while (stringMarks.test(text) && text[stringMarks.lastIndex - 1] === "\\") stringMarks.lastIndex++;
      marks.lastIndex = stringMarks.lastIndex || text.length;
    } else if (mark === "{") {
      if (depth++ === 0) starts.push(marks.lastIndex - 1);
    } else if (depth > 0 && --depth === 0) ends.push(marks.lastIndex);
  }
  if (depth > 0) ends.push(text.length);
  return { starts, ends };
}
