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
import { describeTrainer } from "../../src/contracts/trainer-names";
import {
  Checkbox,
  connect,
  Empty,
  FactList,
  formatNumber,
  IconButton,
  Link,
  Loading,
  mount,
  Notice,
  Page,
} from "../ui";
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

function modelLinks({ tokenizer, template, hasTrainer, preview }: PreviewColumn, index: number): VNode[] {
  const trainer = preview.trainer
    ? describeTrainer(preview.trainer)
    : hasTrainer
      ? "trainer"
      : "trainers differ: choose yours";
  const links = [
    <Link
      key="trainer"
      title="Trainers swap templates, mask and cut by their own rules"
      onClick={actOn("trainer", index)}
    >
      {trainer}
    </Link>,
    <Link key="tokenizer" title="Choose the tokenizer" onClick={actOn("tokenizer", index)}>
      {tokenizer}
    </Link>,
    <Link key="template" title="Choose the chat template" onClick={actOn("template", index)}>
      {template ?? (hasTrainer ? "the trainer's template" : "its own template")}
    </Link>,
  ];
  // A trainer that could not be set up has no model to name.
  return hasTrainer && !preview.trainer ? links.slice(0, 1) : links;
}

function Columns({ columns, showIds }: { columns: PreviewColumn[]; showIds: boolean }): VNode {
  const isComparing = columns.length > 1;
  const [side, setSide] = useState(0);
  const marks = useMemo(() => {
    const others = columns[1]?.preview.sequences ?? [];
    // One trainer may make two sequences of a row where the other makes one, or none.
    const shared = columns[0].preview.sequences.slice(0, others.length);
    return shared.map((sequence, index) => differences(sequence, others[index]));
  }, [columns]);
  return (
    <>
      {marks.includes(undefined) && <Notice severity="info">The two differ in too many tokens to mark them.</Notice>}
      <div class="columns">
        {columns.map((column, index) => (
          <div key={index} class="column">
            {isComparing && <FactList facts={modelLinks(column, index)} />}
            <Sequences
              preview={column.preview}
              showIds={showIds}
              differing={marks.map((pair) => pair?.[index])}
              side={side}
              onSide={setSide}
              remedy={
                column.configLine ? (
                  <Link onClick={actOn("configLine", index)}>Go to line {column.configLine} of the config</Link>
                ) : (
                  column.preview.templateAt && (
                    <Link onClick={actOn("templateLine", index)}>
                      Go to line {column.preview.templateAt.line} of the template
                    </Link>
                  )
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
  const { title, place, columns, trainOn, generationPrompt, isEditingTemplate } = state;
  const isComparing = columns.length > 1;
  const { hasTrainer, preview } = columns.at(0) ?? {};
  const maxLength = preview?.trainer ? preview.trainer.max_length : state.maxLength;
  const length = maxLength ? `at most ${formatNumber(maxLength)} tokens` : "no maximum length";
  const settings = hasTrainer ? (preview?.trainer ? length : "settings") : `${TRAINED[trainOn]}, ${length}`;
  const facts = [
    place && (
      <Link key="dataset" title="Choose among the config's datasets" onClick={act("dataset")}>
        {place.dataset}
      </Link>
    ),
    ...(columns.length === 1 ? modelLinks(columns[0], 0) : []),
    <Link key="settings" title="Change the dataset's settings" onClick={act("settings")}>
      {settings}
    </Link>,
  ];
  const actions = (
    <>
      {place && (
        <>
          <IconButton
            icon="arrow-up"
            label="Previous row"
            disabled={place.number === 1}
            onClick={() => host.send("step", -1)}
          />
          <IconButton icon="arrow-down" label="Next row" disabled={place.isLast} onClick={() => host.send("step", 1)} />
        </>
      )}
      {isEditingTemplate && <IconButton icon="list-selection" label="Choose the row" onClick={act("row")} />}
      <IconButton
        icon="diff"
        label="Compare with another tokenizer, template or trainer"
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
