// What a bundle holds, and what is wrong with it.
import type { VNode } from "preact";
import type { BundleReport } from "../../src/contracts/bundle";
import { describeContext, describeMetadata, describePorts, KIND_LABELS } from "../../src/contracts/bundle-view";
import { formatBytes, formatNumber, Notice, Section, Table, Tile, Tiles } from "../ui";

interface Props {
  report: BundleReport;
}

const CONTEXT_NOTES = {
  mask: "from the attention mask",
  cache: "from the cache's shape",
  "set-at-load": "the model holds a placeholder",
  unknown: "the model does not say",
};

export function Problems({ report: { problems } }: Props): VNode {
  return (
    <div class="problems">
      {problems.length === 0 && <Notice severity="pass">The checks found no problem.</Notice>}
      {problems.map(({ severity, message, fix, at }, index) => (
        <Notice key={index} severity={severity}>
          {at.path && <span class="mono">{at.path}: </span>}
          {message}
          {fix && <div class="muted">{fix}</div>}
        </Notice>
      ))}
    </div>
  );
}

export function Facts({ report: { model, tokenizer } }: Props): VNode | null {
  if (!model && !tokenizer) return null;
  const prefills = model?.prefill_lengths.map((length) => formatNumber(length)).join(" · ");
  return (
    <Tiles>
      {model && (
        <Tile label="Context length" value={describeContext(model)} note={CONTEXT_NOTES[model.context_source]} />
      )}
      {prefills && <Tile label="Prefill length" value={prefills} note="tokens in one step" />}
      {model?.num_logits && (
        <Tile label="Logits" value={formatNumber(model.num_logits)} note="ids that the model knows" />
      )}
      {tokenizer && (
        <Tile label="Pieces" value={formatNumber(tokenizer.vocab_size)} note={KIND_LABELS[tokenizer.kind]} />
      )}
    </Tiles>
  );
}

export function Metadata({ report }: Props): VNode | null {
  const rows = [...describeMetadata(report), ...Object.entries(report.attributes ?? {})];
  const lines = report.metadata.jinja_template?.split("\n", 2000);
  if (rows.length === 0) return null;
  return (
    <Section title="Metadata">
      <Table
        label="Metadata"
        rows={rows}
        columns={[
          { title: "Setting", cell: ([label]) => label },
          { title: "Value", cell: ([, value]) => <span class="mono value">{value}</span> },
        ]}
      />
      {lines && (
        <details>
          <summary>Embedded template, which the runtime uses in place of the affixes</summary>
          <ol class="template mono">
            {lines.map((line, index) => (
              <li key={index}>{line}</li>
            ))}
          </ol>
        </details>
      )}
    </Section>
  );
}

export function Entries({ report: { entries, format } }: Props): VNode | null {
  if (entries.length === 0 || format === "tflite") return null;
  const notes = (attributes: Record<string, string> = {}): string[] =>
    Object.entries(attributes).flatMap(([key, value]) => (key === "model_type" ? [] : `${key}: ${value}`));
  return (
    <Section title="Entries">
      <Table
        label="Entries"
        rows={entries}
        columns={[
          { title: "Name", cell: ({ name }) => <span class="mono">{name}</span> },
          { title: "Kind", cell: ({ kind, attributes }) => [KIND_LABELS[kind], ...notes(attributes)].join(" · ") },
          { title: "Offset", numeric: true, cell: ({ offset }) => formatNumber(offset) },
          {
            title: "Size",
            numeric: true,
            cell: ({ size }) => <span title={`${formatNumber(size)} bytes`}>{formatBytes(size)}</span>,
          },
        ]}
      />
    </Section>
  );
}

export function Signatures({ report: { entries } }: Props): VNode {
  const ports = (lines: string[]): VNode => <div class="mono value">{lines.join("\n")}</div>;
  return (
    <>
      {entries.map(
        ({ name, signatures = [] }, index) =>
          signatures.length > 0 && (
            <Section key={index} title={`Signatures of ${name}`}>
              <div class="signatures">
                <Table
                  label={`Signatures of ${name}`}
                  rows={signatures}
                  limit={8}
                  columns={[
                    { title: "Signature", cell: ({ key }) => <span class="mono">{key}</span> },
                    { title: "Inputs", cell: ({ inputs }) => ports(describePorts(inputs)) },
                    { title: "Outputs", cell: ({ outputs }) => ports(describePorts(outputs)) },
                  ]}
                />
              </div>
            </Section>
          ),
      )}
    </>
  );
}
