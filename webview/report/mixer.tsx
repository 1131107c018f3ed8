// The sources of a mix are measured once, and every figure then follows from their totals.
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { MixTotals } from "../../src/contracts/mix";
import type { MixerRequests, MixerSettings, MixerSupply } from "../../src/contracts/mixer-view";
import type { Action } from "../../src/contracts/problem";
import { readCount, readDecimal } from "../../src/contracts/typed-numbers";
import { type MixFigures, mixFigures } from "../../src/measures/mix-figures";
import { UNITS } from "../../src/measures/mix-shares";
import {
  Button,
  type Column,
  connect,
  Field,
  formatCount,
  formatNumber,
  Icon,
  Link,
  Notice,
  ProblemNotice,
  Section,
  ShareBar,
  Table,
  Tabs,
  Tile,
  Tiles,
  Toolbar,
  useReply,
} from "../ui";
import { NumberField, Slider } from "./number-controls";

const host = connect<MixerRequests, never>();

const UNIT_TABS = [
  { value: "tokens", label: "Tokens" },
  { value: "trained-tokens", label: "Trained tokens" },
  { value: "rows", label: "Rows" },
] as const;
const MOST_REPEATS = 1000;
const KEEP_AFTER_IN_MS = 300;

const positive = (value: number | undefined): number | undefined => (value && value > 0 ? value : undefined);
const rounded = (value: number): number => Number(value.toPrecision(3));

export function Mixer({ isWorking }: { isWorking?: boolean }): VNode {
  const [round, setRound] = useState(0);
  const key = useMemo(() => (isWorking ? undefined : { round }), [isWorking, round]);
  const reply = useReply(key, () => host.request("measureMix"));
  const changeOptions = (action?: Action): void =>
    void host.request("mixOptions", action).then((hasChanged) => hasChanged && setRound((last) => last + 1));
  const options = (
    <Button icon="settings" title="Drop, repair, filter, split and pack" onClick={() => changeOptions()}>
      Options…
    </Button>
  );
  if (reply?.value && reply.key === key) return <Measured supply={reply.value} options={options} />;
  return (
    <Section title="Mix" actions={options}>
      {reply?.failure && reply.key === key ? (
        <ProblemNotice problem={{ ...reply.failure, severity: "warning" }} onAction={changeOptions} />
      ) : (
        <p class="muted working" role="status">
          <Icon name="loading" spin /> Measuring what each source can give.
        </p>
      )}
    </Section>
  );
}

interface Controls {
  supply: MixerSupply;
  settings: MixerSettings;
  figures: MixFigures;
  change(changes: Partial<MixerSettings>): void;
}

function Measured({ supply, options }: { supply: MixerSupply; options: VNode }): VNode {
  const [settings, setSettings] = useState(supply.settings);
  useEffect(() => {
    const timer = setTimeout(() => host.send("keepMix", settings), KEEP_AFTER_IN_MS);
    return () => clearTimeout(timer);
  }, [settings]);
  const figures = mixFigures(supply, settings);
  const change = (changes: Partial<MixerSettings>): void => setSettings((last) => ({ ...last, ...changes }));
  const controls = { supply, settings, figures, change };
  const { totals, portions, budget, steps } = figures;
  const canWrite = budget > 0 && !portions.some(({ isShort }) => isShort);
  const { model, maxLength, chosen, isPacked, warnings } = supply;
  const note = [
    `Counted with ${model}${maxLength ? `, at most ${formatCount(maxLength, "token")} a row` : ", with no maximum length"}.`,
    chosen.length > 0 && `With your choice of: ${chosen.join(", ")}.`,
    "A figure with ≈ depends on which rows are drawn.",
  ];
  const actions = (
    <>
      {options}
      <Button primary icon="save" disabled={!canWrite} onClick={() => host.send("writeMix", settings)}>
        Write Mix…
      </Button>
    </>
  );
  const total = (key: keyof MixTotals): string => amount(totals, key, settings, isWhole(figures));
  return (
    <Section title="Mix" note={note.filter(Boolean).join(" ")} actions={actions}>
      <div class="card mixer">
        <Budget {...controls} />
        <Sources {...controls} />
      </div>
      <div class="notices">
        <Shortfall {...controls} />
        {warnings.map((problem) => (
          <Notice key={problem.message} severity={problem.severity}>
            {problem.message} {problem.fix}
          </Notice>
        ))}
      </div>
      <Tiles>
        <Tile label="Rows" value={total("num_rows")} />
        <Tile label="Tokens" value={total("total_tokens")} />
        <Tile label="Trained tokens" value={total("total_trained_tokens")} />
        <Tile
          label="Steps"
          value={`${!isPacked && (isWhole(figures) || settings.by === "rows") ? "" : "≈ "}${formatNumber(steps)}`}
          note={isPacked && "with no room left in a pack"}
        />
      </Tiles>
      <Toolbar>
        <Field label="Sequences a step">
          <NumberField
            label="Sequences a step"
            value={settings.sequencesPerStep}
            read={(text) => positive(readCount(text))}
            onChange={(sequencesPerStep) => change({ sequencesPerStep })}
          />
        </Field>
        <Field label="Epochs">
          <NumberField
            label="Epochs"
            value={settings.epochs}
            read={(text) => positive(readDecimal(text))}
            onChange={(epochs) => change({ epochs })}
          />
        </Field>
      </Toolbar>
    </Section>
  );
}

/** Whether every source is used a whole number of times, so that nothing is left to chance. */
const isWhole = ({ portions }: MixFigures): boolean => portions.every(({ repeats }) => Number.isInteger(repeats));

function amount(totals: MixTotals, key: keyof MixTotals, { by }: MixerSettings, isCertain: boolean): string {
  const value = totals[key];
  return value === null ? "–" : `${isCertain || key === UNITS[by].key ? "" : "≈ "}${formatNumber(value)}`;
}

function Budget({ settings, figures: { budget, largestBudget, totals }, change }: Controls): VNode {
  const { by, maxRepeats } = settings;
  const units = UNIT_TABS.filter(({ value }) => totals[UNITS[value].key] !== null);
  return (
    <>
      <div class="limit-control">
        <Field label="Weigh by">
          <Tabs label="Weigh by" value={by} options={units} onChange={(by) => change({ by, budget: undefined })} />
        </Field>
        <Field label="Most repeats">
          <NumberField
            label="Most repeats"
            value={maxRepeats}
            read={(text) => positive(Math.min(readDecimal(text) ?? 0, MOST_REPEATS))}
            onChange={(maxRepeats) => change({ maxRepeats })}
          />
        </Field>
        {(settings.weight || settings.budget) && (
          <Link onClick={() => change({ weight: undefined, budget: undefined })}>Reset weights and budget</Link>
        )}
      </div>
      <div class="limit-control">
        <strong aria-hidden="true">Budget</strong>
        <Slider
          label="Budget"
          text={formatCount(budget, UNITS[by].noun)}
          value={largestBudget && (100 * budget) / largestBudget}
          onChange={(percent) => change({ budget: Math.max(Math.floor((largestBudget * percent) / 100), 1) })}
        />
        <NumberField
          label={`Budget in ${UNITS[by].noun}s`}
          size={11}
          value={budget}
          read={(text) => positive(readCount(text))}
          onChange={(budget) => change({ budget })}
        />
        <span class="muted">{UNITS[by].noun}s</span>
      </div>
    </>
  );
}

function Sources({ supply: { sources }, settings, figures: { portions }, change }: Controls): VNode {
  const weights = settings.weight ?? portions.map(({ share }) => rounded(100 * share));
  const weigh = (index: number, value: number): void => change({ weight: weights.with(index, value) });
  type Source = (typeof sources)[number];
  const figure = (title: string, key: keyof MixTotals): Column<Source> => ({
    title,
    numeric: true,
    cell: (_, index) => amount(portions[index], key, settings, Number.isInteger(portions[index].repeats)),
  });
  const columns: Column<Source>[] = [
    {
      title: "Source",
      cell: ({ name, dropped, num_dropped, num_validation }) => (
        <>
          <div class="cause">{name}</div>
          <div
            class="muted"
            title={Object.entries(dropped)
              .map(([code, count]) => `${code}: ${count}`)
              .join("\n")}
          >
            {[
              num_dropped && `${formatNumber(num_dropped)} dropped`,
              num_validation && `${formatNumber(num_validation)} set apart`,
            ]
              .filter(Boolean)
              .join(", ")}
          </div>
        </>
      ),
    },
    {
      title: "Weight",
      cell: ({ name }, index) => (
        <span class="share">
          <Slider label={`Weight of ${name}`} value={weights[index]} onChange={(value) => weigh(index, value)} />
          <NumberField
            label={`Weight of ${name}, typed`}
            value={weights[index]}
            read={(text) => (text.includes("-") ? undefined : readDecimal(text.replace("%", "")))}
            onChange={(value) => weigh(index, value)}
          />
        </span>
      ),
    },
    {
      title: "Share",
      cell: (_, index) => <ShareBar share={portions[index].share} />,
    },
    {
      title: "Repeats",
      numeric: true,
      cell: (_, index) => {
        const { repeats, isShort } = portions[index];
        return (
          <>
            {isShort && <Icon name="warning" label="Too many" />}{" "}
            {Number.isFinite(repeats) ? `${formatNumber(repeats, 2)}×` : "–"}
          </>
        );
      },
    },
    figure("Rows", "num_rows"),
    figure("Trained tokens", "total_trained_tokens"),
  ];
  return <Table label="Sources of the mix" columns={columns} rows={sources} />;
}

function Shortfall({ supply: { sources }, settings, figures, change }: Controls): VNode | null {
  const { portions, budget, largestBudget } = figures;
  const noun = UNITS[settings.by].noun;
  if (largestBudget === 0) {
    const empty = sources.filter((_, index) => portions[index].share > 0 && portions[index].most === 0);
    return (
      <Notice severity="error">
        {empty.length > 0
          ? `${empty[0].name} has no ${noun}s to give. Set its weight to 0.`
          : "Every weight is 0. Raise one."}
      </Notice>
    );
  }
  const short = portions.flatMap(({ isShort, target, most }, index) =>
    isShort ? `${sources[index].name} must give ${formatCount(target, noun)} and can give ${formatNumber(most)}.` : [],
  );
  const maxRepeats = Math.ceil(Math.max(...portions.map(({ repeats }) => repeats)));
  if (short.length > 0) {
    return (
      <Notice severity="error">
        This budget cannot be met. {short.join(" ")}
        <div class="toolbar ways-on">
          <Button onClick={() => change({ budget: largestBudget })}>Lower It to {formatNumber(largestBudget)}</Button>
          {maxRepeats <= MOST_REPEATS && (
            <Button onClick={() => change({ maxRepeats })}>Allow {formatCount(maxRepeats, "Repeat")}</Button>
          )}
        </div>
      </Notice>
    );
  }
  if (budget < largestBudget || portions.every(({ share, repeats }) => share === 0 || repeats >= 0.99)) return null;
  const used = portions.map(({ target, most }) => target / (most || 1));
  return (
    <Notice severity="info">
      At these weights the mix ends where {sources[used.indexOf(Math.max(...used))].name} has no more to give. For a
      larger one, lower its weight or allow more repeats.
    </Notice>
  );
}
