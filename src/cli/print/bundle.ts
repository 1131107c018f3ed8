import type { BundleReport, PromptComparison, TokenizerAgreement } from "../../contracts/bundle";
import {
  countProblems,
  describeContext,
  describeMetadata,
  describePorts,
  FORMAT_LABELS,
  KIND_LABELS,
} from "../../contracts/bundle-view";
import { formatBytes, formatCount, formatNumber } from "../../contracts/wording";
import type { Printers } from "./printer";
import { problemLines, sections, table } from "./table";

const quoted = (text: string): string => JSON.stringify(text);

function settings(report: BundleReport): string {
  const { model, tokenizer, metadata } = report;
  const rows = Object.entries({
    "Context length": model && describeContext(model),
    Logits: model?.num_logits && formatNumber(model.num_logits),
    Tokenizer: tokenizer && `${KIND_LABELS[tokenizer.kind]}, ${formatCount(tokenizer.vocab_size, "piece")}`,
    ...Object.fromEntries(describeMetadata(report)),
    "Embedded template": metadata.jinja_template && formatCount(metadata.jinja_template.split("\n").length, "line"),
  }).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return rows.length > 0 ? table([], rows) : "";
}

function entries({ entries }: BundleReport): string {
  const rows = entries.map(({ name, kind, offset, size }) => [name, KIND_LABELS[kind], offset, size]);
  return rows.length > 0 ? table(["entry", "kind", "offset", "bytes"], rows) : "";
}

function signatures({ entries }: BundleReport): string {
  const rows = entries.flatMap(({ name, signatures = [] }) =>
    signatures.flatMap(({ key, inputs, outputs }, index) =>
      [
        ...describePorts(inputs).map((port) => `in  ${port}`),
        ...describePorts(outputs).map((port) => `out ${port}`),
      ].map((port, line) => [index + line === 0 ? name : "", line === 0 ? key : "", port]),
    ),
  );
  return rows.length > 0 ? table(["model", "signature", "tensors"], rows) : "";
}

function prompts({ equal, tokens }: PromptComparison): string {
  if (equal) return `The device's prompt equals training's, all ${formatCount(tokens.length, "token")}.`;
  const rows = tokens.map(({ id, token, seen_by }) => [
    seen_by === "device" ? "-" : String(id),
    seen_by === "training" ? "-" : String(id),
    quoted(token),
  ]);
  return table(["training", "device", "token of the prompt"], rows);
}

function agreement({ probes, data, examples }: TokenizerAgreement): string {
  const samples = [...(data ? [["your text", data] as const] : []), ["built-in probes", probes] as const];
  const counts = samples.map(([name, sample]) => [
    name,
    sample.num_texts,
    sample.num_encoded_differently,
    sample.num_printed_differently,
  ]);
  const cases = examples.map(({ text, training, device, printed }) => [
    quoted(text),
    training.join(" "),
    device.join(" "),
    printed === text ? "" : quoted(printed),
  ]);
  return sections(
    table(["tokenizers compared on", "texts", "other ids", "printed wrongly"], counts),
    cases.length > 0 && table(["text", "ids in training", "ids on the device", "printed as"], cases),
  );
}

function findings(report: BundleReport): string {
  const { prompt_comparison, tokenizer_agreement, problems } = report;
  return sections(
    prompt_comparison ? prompts(prompt_comparison) : undefined,
    tokenizer_agreement ? agreement(tokenizer_agreement) : undefined,
    problemLines(problems, 100),
  );
}

const headline = (report: BundleReport): string =>
  `${report.path}: ${FORMAT_LABELS[report.format]}, ${formatBytes(report.size)}, ${countProblems(report) || "no problems"}.`;

export const bundlePrinters: Printers = {
  bundle: { text: (report) => sections(`Wrote ${headline(report)}`, settings(report), findings(report)) },
  inspect: {
    text: (report) =>
      sections(
        headline(report),
        entries(report),
        signatures(report),
        settings(report),
        findings(report),
        report.extracted?.map((path) => `Wrote ${path}`).join("\n"),
      ),
    foundErrors: ({ problems }) => problems.some(({ severity }) => severity === "error"),
  },
};
