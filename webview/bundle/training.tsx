// The device against training: the prompt token by token, and the two tokenizers.
import type { VNode } from "preact";
import type { BundleReport, PromptComparison, TokenizerAgreement } from "../../src/contracts/bundle";
import { Button, formatCount, formatNumber, Section, Table } from "../ui";
import { PromptTokens, visible } from "../ui/prompt-tokens";

const SIDES = { training: "Training", device: "Device" } as const;

function Prompts({ comparison: { equal, tokens } }: { comparison: PromptComparison }): VNode {
  const row = (side: keyof typeof SIDES): VNode => (
    <div class="prompt-row">
      <span class="muted">{equal ? "Both" : SIDES[side]}</span>
      <PromptTokens tokens={tokens} side={side} />
    </div>
  );
  return (
    <div class="card prompts">
      <p>
        {equal
          ? `The device sends the same ${formatCount(tokens.length, "token")} as training did.`
          : "The device's prompt differs: it lacks the tokens marked − and adds those marked +."}
      </p>
      {row("training")}
      {!equal && row("device")}
    </div>
  );
}

function Tokenizers({ agreement: { probes, data, examples } }: { agreement: TokenizerAgreement }): VNode {
  const samples = [...(data ? [{ name: "Your text", ...data }] : []), { name: "Built-in probes", ...probes }];
  const code = (text: string): VNode => <span class="mono value">{text}</span>;
  return (
    <>
      <Table
        label="Disagreement of the tokenizers"
        rows={samples}
        columns={[
          { title: "Tokenizers compared on", cell: ({ name }) => name },
          { title: "Texts", numeric: true, cell: (row) => formatNumber(row.num_texts) },
          { title: "Other ids", numeric: true, cell: (row) => formatNumber(row.num_encoded_differently) },
          { title: "Printed wrongly", numeric: true, cell: (row) => formatNumber(row.num_printed_differently) },
        ]}
      />
      {examples.length > 0 && (
        <Table
          label="Examples of disagreement"
          rows={examples}
          columns={[
            { title: "Text", cell: ({ text }) => code(visible(text)) },
            { title: "Ids in training", cell: ({ training }) => code(training.join(" ")) },
            { title: "Ids on the device", cell: ({ device }) => code(device.join(" ")) },
            {
              title: "Printed as",
              cell: ({ text, printed }) => (printed === text ? "the same" : code(visible(printed))),
            },
          ]}
        />
      )}
    </>
  );
}

export function Training(props: { report: BundleReport; name?: string; onCompare(): void }): VNode {
  const { prompt_comparison, tokenizer_agreement } = props.report;
  return (
    <Section
      title="Against training"
      note={
        props.name
          ? `Compared with ${props.name}.`
          : "Choose the tokenizer of training to see whether the device sends the model the same tokens."
      }
      actions={
        <Button icon="diff" onClick={props.onCompare}>
          Compare with Training…
        </Button>
      }
    >
      {prompt_comparison && <Prompts comparison={prompt_comparison} />}
      {tokenizer_agreement && <Tokenizers agreement={tokenizer_agreement} />}
    </Section>
  );
}
