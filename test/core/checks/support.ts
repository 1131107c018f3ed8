import { ALL_CODES, FIXABLE_CODES } from "../../../src/contracts/check-codes";
import { RowChecker } from "../../../src/core/checks/row-checker";
import { encoderWith } from "../../../src/core/encode/create";
import { detectShape } from "../../../src/core/records/shape";
import { traitsOf } from "../../../src/model/traits";
import { createRepairer } from "../../../src/pass/repair";
import { readRow, rowToCheck } from "../../../src/pass/row";
import { scratchFile, scratchFolder } from "../../support/files";
import { load } from "../tokenizer/support";

export const [S, U, A, T] = ["system", "user", "assistant", "tool"].map((role) => (content, more) => ({
  role,
  content,
  ...more,
}));
export const chat = (...messages) => ({ messages });

/** A template with a slot for what a turn prints, and one for what it ends in. */
export const template = ({ start = "{{ bos_token }}", turn = "{{ m.content }}", end = "<end>", prompt = "" } = {}) =>
  `${start}{% for m in messages %}<turn>{{ m.role }}\n${turn}${end}{% endfor %}{% if add_generation_prompt %}<turn>assistant\n${prompt}{% endif %}`;

const SPECIALS = ["<unk>", "<s>", "<end>", "<turn>", "<pad>", "<eot>"];
const MERGES = [
  ["\n", "\n"],
  [" ", "y"],
];

/** One token for each ASCII character and for "é", two merges, and a post-processor that adds BOS. */
export function smallTokenizer(config = {}, folder = scratchFolder()) {
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  const tokens = [...SPECIALS, ...ascii, "é", ...MERGES.map((merge) => merge.join(""))];
  const [bos, sequence] = [{ SpecialToken: { id: "<s>", type_id: 0 } }, { Sequence: { id: "A", type_id: 0 } }];
  const file = {
    version: "1.0",
    added_tokens: SPECIALS.map((content, id) => ({
      id,
      content,
      special: true,
      single_word: false,
      lstrip: false,
      rstrip: false,
      normalized: false,
    })),
    normalizer: null,
    pre_tokenizer: null,
    post_processor: {
      type: "TemplateProcessing",
      single: [bos, sequence],
      pair: [bos, sequence, { Sequence: { id: "B", type_id: 0 } }],
      special_tokens: { "<s>": { id: "<s>", ids: [1], tokens: ["<s>"] } },
    },
    decoder: { type: "Fuse" },
    model: {
      type: "BPE",
      unk_token: "<unk>",
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      merges: MERGES,
    },
  };
  scratchFile("tokenizer.json", JSON.stringify(file), folder);
  const usual = {
    bos_token: "<s>",
    eos_token: "<end>",
    pad_token: "<pad>",
    unk_token: "<unk>",
    chat_template: template(),
  };
  scratchFile("tokenizer_config.json", JSON.stringify({ ...usual, ...config }), folder);
  return folder;
}

/** Checks and repairs rows with one model. */
export async function checksWith({ source = template(), config, tokenizer, trainOn = "assistant", ...given } = {}) {
  const templates = source ? [{ name: "default", source, file: "t.jinja", isWholeFile: true }] : [];
  const encoder = encoderWith(await load(tokenizer ?? smallTokenizer(config)), {
    templates,
    variablesJson: "{}",
    trainOn,
    nowInMs: 0,
  });
  const names = { tokenizerName: "tokenizer", templateName: "t.jinja", templateSource: source ?? "" };
  const settings = { codes: ALL_CODES, overflow: "right", trainsAll: trainOn === "all", ...names, ...given };
  const checker = new RowChecker(settings, encoder, () => traitsOf(encoder));
  const read = (value, shape = detectShape([value]), index = 0) =>
    readRow({ at: { file: "data", row: index + 1 }, value }, shape);
  return {
    /** Those of the tokenizer and template come first. */
    findings(rows) {
      const shape = detectShape(rows);
      const findings = rows.flatMap((value, index) => {
        const row = read(value, shape, index);
        return row.problem
          ? checker.checkUnreadable(row.problem, value)
          : checker.check(rowToCheck(row, encoder), shape).findings;
      });
      return [...checker.takeOnce(), ...findings];
    },
    sides: (value) => rowToCheck(read(value), encoder).sides,
    repair: (value, codes = FIXABLE_CODES) =>
      createRepairer(codes, settings, encoder)(read(value), detectShape([value])),
  };
}

export const findingsOf = async (rows, settings) => (await checksWith(settings)).findings(rows);
