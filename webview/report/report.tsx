// One dataset's report: the answer, then the charts, then the tables.
import type { VNode } from "preact";
import { MEASURES, type Measure } from "../../src/contracts/measures";
import type { LengthRange, NextCommand } from "../../src/contracts/report-view";
import { SHAPE_LABELS } from "../../src/contracts/shapes";
import type { TrainerInfo } from "../../src/contracts/trainer-names";
import { answerOf } from "../../src/measures/answer";
import { costOfCut, DECIDES_LOSS } from "../../src/measures/cut";
import {
  Button,
  formatBytes,
  formatCount,
  formatNumber,
  formatShare,
  Icon,
  Link,
  Notice,
  Page,
  Section,
  Tile,
  Tiles,
  Toolbar,
} from "../ui";
import { Actions, Freshness, sending, type ViewProps, Warnings } from "./frame";
import { LeftOut, numLeftOut } from "./left-out";
import { LengthChart } from "./length-chart";
import { LimitControl } from "./limit-control";
import { Groups, ImageLimits, LongestRows, RowProblems, Summaries } from "./tables";
import { TrainerDatasets, TrainerLink } from "./trainer";

const CHARTED: Measure[] = [
  "trained",
  "system",
  "developer",
  "user",
  "assistant",
  "tool",
  "prompt",
  "completion",
  "chosen",
  "rejected",
  "turns",
  "image_tokens",
  "image_width",
  "image_height",
];

const NEXT_STEPS: { command: NextCommand; icon: string; title: string }[] = [
  { command: "previewTemplate", icon: "eye", title: "Preview Rows" },
  { command: "checkDataset", icon: "checklist", title: "Check Dataset" },
  { command: "planRun", icon: "watch", title: "Plan a Run" },
  { command: "trainTokenizer", icon: "symbol-key", title: "Train Tokenizer" },
  { command: "exportTrainingData", icon: "save", title: "Export Training Data" },
];

const browsing = ({ send }: ViewProps): ((lengths: LengthRange) => void) | undefined =>
  send && ((lengths) => send("browse", { index: 0, lengths }));

export function Report(props: ViewProps): VNode {
  const { send, limit } = props;
  const { label, tokenizerLabel, report } = props.entries[0];
  const { data, tokenizer, length_tables: tables } = report;
  // A chart of one value says nothing that the summary does not.
  const charted = CHARTED.filter((measure) => (tables[measure]?.length ?? 0) > 1);
  const facts = [
    SHAPE_LABELS[report.shape],
    data.size_in_bytes !== null && formatBytes(data.size_in_bytes),
    data.num_files > 1 && formatCount(data.num_files, "file"),
    <Link key="tokenizer" title="Choose another tokenizer" onClick={sending(props, "chooseTokenizer")}>
      {tokenizerLabel}
    </Link>,
    report.length_basis === "model" && report.shape !== "tokenized" && <TrainerLink key="trainer" {...props} />,
    `vocabulary of ${formatNumber(tokenizer.vocab_size)}`,
    `${tokenizer.engine} engine`,
  ];
  return (
    <Page title={label} facts={facts} actions={<Actions {...props} />}>
      <div class="notices">
        <Freshness {...props} />
        <LeftOut {...props} index={0} />
        <Warnings {...props} />
      </div>
      {Boolean(tables.sequence?.length) && <Answer {...props} />}
      {Boolean(tables.sequence?.length) && <Totals {...props} />}
      <Caveats {...props} />
      <TrainerDatasets report={report} />
      <Groups report={report} />
      {charted.length > 0 && (
        <Section title="Lengths in detail">
          <div class={charted.length === 4 ? "small-charts wide" : "small-charts"}>
            {charted.map((measure) => (
              <div key={measure} class="card">
                <h3>{MEASURES[measure]}</h3>
                <LengthChart measure={measure} table={tables[measure] ?? []} onBrowse={browsing(props)} />
              </div>
            ))}
          </div>
        </Section>
      )}
      <ImageLimits report={report} />
      <Summaries report={report} />
      <LongestRows {...props} />
      <RowProblems {...props} />
      {send && (
        <Section title="Next">
          <Toolbar>
            {NEXT_STEPS.map(({ command, icon, title }) => (
              <Button key={command} icon={icon} onClick={() => send("next", command)}>
                {title}
              </Button>
            ))}
            <Button icon="bookmark" onClick={() => send("saveRecipe", limit)}>
              Save as Recipe
            </Button>
          </Toolbar>
        </Section>
      )}
    </Page>
  );
}

const ownLength = ({ max_length: length }: TrainerInfo): string =>
  length === null ? "the trainer cuts nothing" : `the trainer's length is ${formatNumber(length)}`;

function Answer(props: ViewProps): VNode {
  const { limit, onLimit, send } = props;
  const { report, saved } = props.entries[0];
  const { sequence = [] } = report.length_tables;
  const isSaved = saved.maxLength === limit.maxLength && (saved.overflow ?? "right") === limit.overflow;
  const cost =
    (report.trainer && isSaved && report.at_max_length) ||
    costOfCut(report.length_tables, limit.maxLength, limit.overflow);
  const rowsOver = (count: number, measure: LengthRange["measure"]): VNode => {
    const open = sending(props, "browse", { index: 0, lengths: { measure, min: limit.maxLength + 1 } });
    return <Link onClick={count > 0 ? open : undefined}>{formatCount(count, "row")}</Link>;
  };
  return (
    <section class="card answer">
      <h2 aria-live="polite">{answerOf({ ...report, overflow: limit.overflow }, cost)}</h2>
      <LengthChart large measure="sequence" table={sequence} maxLength={limit.maxLength} onBrowse={browsing(props)} />
      <LimitControl table={sequence} limit={limit} onLimit={onLimit} hasTrainer={Boolean(report.trainer)} />
      <div class="costs">
        <ul class="facts">
          <li>
            <span>
              {rowsOver(cost.num_rows_cut, "sequence")} {limit.overflow === "drop" ? "dropped" : "cut"}
            </span>
          </li>
          {cost.num_rows_losing_all_trained !== null && limit.overflow !== "drop" && (
            <li>
              <span>
                {rowsOver(cost.num_rows_losing_all_trained, DECIDES_LOSS[limit.overflow])} left with no answer
              </span>
            </li>
          )}
          <li>
            {formatCount(cost.num_tokens_lost, "token")} lost (
            {formatShare(report.total_tokens && cost.num_tokens_lost / report.total_tokens)})
          </li>
          <li title="When every row is padded to the maximum length">{formatShare(cost.padding_share)} padding</li>
        </ul>
        {send && isSaved && (
          <span class="muted saved">
            <Icon name="check" /> In use
          </span>
        )}
        {report.trainer && !isSaved && <span class="muted">An estimate: {ownLength(report.trainer)}.</span>}
        {send && !isSaved && !report.trainer?.config && (
          <Link title="Previews, checks and exports will use it" onClick={sending(props, "saveLimit", limit)}>
            Use this length
          </Link>
        )}
      </div>
    </section>
  );
}

function Totals(props: ViewProps): VNode {
  const { report } = props.entries[0];
  const { kept } = report;
  const { total_tokens: total, total_trained_tokens: trained } = kept ?? report;
  const { total_image_tokens: imageTokens = 0, num_images: numImages = 0 } = report;
  const [most, nearlyAll] = [report.length_keeping_95_percent, report.length_keeping_99_percent];
  const tryLength = (length: number): VNode => (
    <Link
      title="Try this maximum length"
      onClick={() => props.onLimit({ ...props.limit, maxLength: Math.max(1, length) })}
    >
      {formatNumber(length)}
    </Link>
  );
  return (
    <Tiles>
      <Tile
        label="Rows"
        value={
          <Link onClick={sending(props, "browse", { index: 0 })}>
            {formatNumber(kept?.num_rows ?? report.num_instances)}
          </Link>
        }
        note={
          numLeftOut(report) === 0 && !kept?.num_dropped
            ? "none skipped"
            : [
                kept?.num_dropped && `${formatNumber(kept.num_dropped)} more dropped`,
                report.num_template_errors > 0 &&
                  `${formatNumber(report.num_template_errors)} ${kept ? "more" : "of them"} refused`,
                report.num_skipped > 0 && `${formatNumber(report.num_skipped)} more skipped`,
              ]
                .filter(Boolean)
                .join(", ")
        }
      />
      <Tile
        label="Tokens"
        value={formatNumber(total)}
        note={
          kept
            ? "after the trainer's cut"
            : report.length_basis === "model"
              ? "as the model sees them"
              : "contents alone"
        }
      />
      {imageTokens > 0 && (
        <Tile
          label="Image tokens"
          value={formatNumber(imageTokens)}
          note={`${formatShare(imageTokens / report.total_tokens)} of all, in ${formatCount(numImages, "image")}; ${formatNumber(report.total_tokens - imageTokens)} are text`}
        />
      )}
      {trained !== null && (
        <Tile
          label="Trained tokens"
          value={formatNumber(trained)}
          note={`${formatShare(total && trained / total)} of all`}
        />
      )}
      {most !== null && nearlyAll !== null && (
        <Tile label="95% of rows fit in" value={tryLength(most)} note={<>99% in {tryLength(nearlyAll)} tokens</>} />
      )}
    </Tiles>
  );
}

function Caveats(props: ViewProps): VNode {
  const { report } = props.entries[0];
  const { unknown = 0 } = report.mask_sources;
  const contextLength = report.model_max_length ?? Infinity;
  return (
    <div class="notices">
      {props.limit.maxLength > contextLength && (
        <Notice severity="warning">
          The tokenizer's configuration allows at most {formatCount(contextLength, "token")}.
        </Notice>
      )}
      {unknown > 0 && (
        <Notice severity="warning">
          No loss mask can be derived for {formatCount(unknown, "row")}, which the trained tokens leave out.
        </Notice>
      )}
    </div>
  );
}
