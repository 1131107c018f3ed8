import type { CompressionCurve, SavedTokenizer, TokenizerFigures } from "../../contracts/prepare";
import type { Problem } from "../../contracts/problem";
import { formatBytes, formatCount, formatNumber, formatShare } from "../../contracts/wording";
import { printable } from "../terminal";
import type { Printers } from "./printer";
import { rowProblemLines, sections, table } from "./table";

function rowProblems(result: {
  num_skipped: number;
  problem_counts: Record<string, number>;
  problems: Problem[];
}): string {
  const skipped = result.num_skipped > 0 ? `Skipped ${formatCount(result.num_skipped, "row")}.\n` : "";
  return skipped + rowProblemLines(result.problems, result.problem_counts);
}

function tokenizerText(path: string, saved: SavedTokenizer): string {
  const { training, vocab_size, special_tokens, has_chat_template } = saved;
  const head = `Wrote a tokenizer of ${formatCount(vocab_size, "token")}${has_chat_template ? " with a chat template" : ""} to ${printable(path)}.`;
  return sections(
    training
      ? `${head}\nIt learned ${formatCount(training.num_merges, "merge")} from ${formatBytes(training.num_bytes)} of text with ${formatCount(training.num_distinct_words, "distinct word")}.`
      : head,
    table(
      ["special token", "id"],
      Object.entries(special_tokens).sort((a, b) => a[1] - b[1]),
    ),
    training?.curve && curveText(training.curve),
  );
}

function curveText({ points, num_held_out_rows }: CompressionCurve): string {
  const rows = points.map((point) => [point.vocab_size, point.num_tokens, formatNumber(point.bytes_per_token, 2)]);
  return `Compression of ${formatCount(num_held_out_rows, "held-out row")}:\n${table(["vocabulary", "tokens", "bytes/token"], rows)}`;
}

const FIGURE_HEAD = ["tokens", "bytes/token", "tokens/word", "unknown", "byte fallback"];

function figureCells(figures: Omit<TokenizerFigures["by_script"][number], "script">): (string | number)[] {
  return [
    figures.num_tokens,
    ...[figures.bytes_per_token, figures.tokens_per_word].map((value) =>
      value === null ? "-" : formatNumber(value, 2),
    ),
    ...[figures.unknown_rate, figures.byte_fallback_rate].map((share) => (share === null ? "-" : formatShare(share))),
  ];
}

export const preparePrinters: Printers = {
  "train-tokenizer": { text: (result) => sections(tokenizerText(result.path, result), rowProblems(result)) },
  prepare: {
    text: (result) =>
      sections(
        `Wrote ${formatCount(result.num_rows, "row")} to ${printable(result.dataset_path)}: rows ${formatNumber(result.slice.start + 1)} to ${formatNumber(result.slice.end)} of the source.`,
        tokenizerText(result.tokenizer_path, result),
        rowProblems(result),
      ),
  },
  tokenize: {
    text(result, { pack }) {
      const { num_tokens, num_trained_tokens, num_truncated, dropped } = result;
      const facts: [string, string | false][] = [
        ["Tokenizer", result.tokenizer.name + (result.tokenizer.built_in ? " (built in)" : "")],
        ["Ids", result.dtype !== undefined && `${result.dtype}, little-endian`],
        ["Trained", `${formatCount(num_trained_tokens, "token")} (${formatShare(num_trained_tokens / num_tokens)})`],
        [
          "Packed",
          pack && `${formatCount(result.num_sequences, "sequence")} in ${formatCount(result.num_rows, "row")}`,
        ],
        ["Padding", result.format !== "bin" && formatShare(result.padding_share)],
        [
          "Cut",
          num_truncated > 0 && `${formatCount(result.num_tokens_cut, "token")} of ${formatCount(num_truncated, "row")}`,
        ],
        ["Filter", result.num_filtered !== undefined && `leaves out ${formatCount(result.num_filtered, "row")}`],
        ["Dropped", dropped.too_long > 0 && `${formatCount(dropped.too_long, "row")} past the maximum length`],
        [
          "Dropped",
          dropped.nothing_to_train > 0 && `${formatCount(dropped.nothing_to_train, "row")} with nothing to train`,
        ],
      ];
      return sections(
        table(
          ["split", "rows", "tokens", "path"],
          Object.entries(result.splits).flatMap(([name, split]) =>
            split ? [[name, split.num_rows, split.num_tokens, split.path]] : [],
          ),
        ),
        table(
          [],
          facts.filter((fact): fact is [string, string] => fact[1] !== false),
        ),
        rowProblems(result),
      );
    },
  },
  compare: {
    text(result) {
      const { tokenizers } = result;
      const scripts = tokenizers[0].by_script;
      return sections(
        `${formatCount(result.num_rows, "row")}, ${formatBytes(tokenizers[0].num_bytes)} of text`,
        table(
          ["tokenizer", "vocabulary", ...FIGURE_HEAD, "unused"],
          tokenizers.map((figures) => [
            figures.tokenizer.name,
            figures.tokenizer.vocab_size,
            ...figureCells(figures),
            formatShare(figures.unused_share),
          ]),
        ),
        scripts.length > 1 &&
          table(
            ["script", "text", "tokenizer", ...FIGURE_HEAD],
            scripts.flatMap(({ script, num_bytes }, place) =>
              tokenizers.map(({ tokenizer, by_script }, index) => [
                ...(index === 0 ? [script, formatBytes(num_bytes)] : ["", ""]),
                tokenizer.name,
                ...figureCells(by_script[place]),
              ]),
            ),
          ),
        rowProblems(result),
      );
    },
  },
};
