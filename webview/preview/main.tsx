import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type {
  ColumnAction,
  PreviewAction,
  PreviewColumn,
  PreviewEvent,
  PreviewRequests,
  PreviewState,
  PreviewViewState,
} from "../../src/contracts/preview-view";
import { Checkbox, connect, Empty, formatNumber, IconButton, Link, Loading, mount, Notice, Page } from "../ui";
import { differences } from "./differences";
import { Legend, Sequences } from "./sequences";
import "./main.css";

const host = connect<PreviewRequests, PreviewEvent, PreviewViewState>();
const act = (action: PreviewAction) => (): void => host.send(action);
const actOn = (action: ColumnAction, column: number) => (): void => host.send(action, column);
const TRAINED = { assistant: "train on answers", last: "train on the last answer", all: "train on all tokens" };

const kept = new Map<number, PreviewColumn[]>();

function keep({ index, columns, indexes }: PreviewEvent & { type: "keep" }): void {
  for (const other of kept.keys()) if (!indexes.includes(other)) kept.delete(other);
  kept.set(index, columns);
}

function modelLinks({ tokenizer, template }: PreviewColumn, index: number): VNode[] {
  return [
    <Link key="tokenizer" title="Choose the tokenizer" onClick={actOn("tokenizer", index)}>
      {tokenizer}
    </Link>,
    <Link key="template" title="Choose the chat template" onClick={actOn("template", index)}>
      {template ?? "its own template"}
    </Link>,
  ];
}

function Columns({ columns, showIds }: { columns: PreviewColumn[]; showIds: boolean }): VNode {
  const isComparing = columns.length > 1;
  const [side, setSide] = useState(0);
  const marks = useMemo(() => {
    const others = columns[1]?.preview.sequences ?? [];
    return others.length === 0
      ? []
      : columns[0].preview.sequences.map((sequence, index) => differences(sequence, others[index]));
  }, [columns]);
  return (
    <>
      {marks.includes(undefined) && <Notice severity="info">The two differ in too many tokens to mark them.</Notice>}
      <div class="columns">
        {columns.map((column, index) => (
          <div key={index} class="column">
            {isComparing && (
              <ul class="facts">
                {modelLinks(column, index).map((link) => (
                  <li key={link.key}>{link}</li>
                ))}
              </ul>
            )}
            <Sequences
              preview={column.preview}
              showIds={showIds}
              differing={marks.map((pair) => pair?.[index])}
              side={side}
              onSide={setSide}
              remedy={
                column.preview.templateAt && (
                  <Link onClick={actOn("templateLine", index)}>
                    Go to line {column.preview.templateAt.line} of the template
                  </Link>
                )
              }
            />
          </div>
        ))}
      </div>
    </>
  );
}

function PreviewPage(): VNode {
  const [state, setState] = useState<PreviewState>();
  const [isBusy, setBusy] = useState(false);
  const [showIds, setShowIds] = useState(host.savedState()?.showIds ?? false);
  host.useEvents((message) => {
    if (message.type === "keep") return keep(message);
    setBusy(message.type === "busy");
    if (message.type !== "state") return;
    const { state: sent, keptIndex } = message;
    setState(keptIndex === undefined ? sent : { ...sent, columns: kept.get(keptIndex) ?? [] });
  });
  useEffect(() => state && host.saveState({ showIds, subject: state.subject }), [showIds, state]);
  if (!state) return <Loading title="Loading the tokenizer" />;
  const { title, columns, trainOn, maxLength, generationPrompt, isEditingTemplate } = state;
  const isComparing = columns.length > 1;
  const settings = `${TRAINED[trainOn]}, ${maxLength ? `at most ${formatNumber(maxLength)} tokens` : "no maximum length"}`;
  const facts = [
    ...(columns.length === 1 ? modelLinks(columns[0], 0) : []),
    <Link key="settings" title="Change the dataset's settings" onClick={act("settings")}>
      {settings}
    </Link>,
  ];
  const actions = (
    <>
      {isEditingTemplate && <IconButton icon="list-selection" label="Choose the row" onClick={act("row")} />}
      <IconButton
        icon="diff"
        label="Compare with another tokenizer or template"
        pressed={isComparing}
        onClick={act(isComparing ? "stopComparing" : "compare")}
      />
    </>
  );
  return (
    <Page fill title={title} facts={facts} actions={actions}>
      <div class="scroller" aria-busy={isBusy}>
        {columns.length > 0 ? (
          <Columns columns={columns} showIds={showIds} />
        ) : (
          <Empty icon="eye" title="This line is empty">
            Put the cursor on a row to see what the model will see.
          </Empty>
        )}
      </div>
      <Legend>
        {isComparing && <span class="token differs">different</span>}
        <Checkbox label="Token ids" checked={showIds} onChange={setShowIds} />
        <Checkbox
          label="Generation prompt"
          checked={generationPrompt}
          onChange={(on) => host.send("generationPrompt", on)}
        />
      </Legend>
    </Page>
  );
}

mount(<PreviewPage />);
