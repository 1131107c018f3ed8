import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { DROP_REASONS } from "../../src/contracts/pair-reasons";
import type { PairFilter, ShownPair } from "../../src/contracts/pairs";
import type { PairsBuild, PairsEvent, ReviewAction } from "../../src/contracts/pairs-view";
import {
  Badge,
  Bar,
  Button,
  Empty,
  formatCount,
  formatNumber,
  Icon,
  IconButton,
  Link,
  Loading,
  Notice,
  Page,
  placeText,
  TextField,
  Toolbar,
} from "../ui";
import { differences, type Stretch } from "./differences";
import { host } from "./host";
import { DECISION_LABELS, filterText, marginText } from "./wording";

export interface ReviewState {
  filter: PairFilter;
  shown?: Extract<PairsEvent, { type: "page" }>;
  failure?: string;
}

const act = (action: ReviewAction): void => host.send("act", action);
const exportPairs = (): void => host.send("export");

const MOVES: Record<string, ReviewAction> = { arrowleft: "previous", arrowright: "next", home: "first", end: "last" };
const DECISIONS: Record<string, ReviewAction> = { k: "keep", s: "swap", d: "drop", c: "clear", u: "undo" };

function useKeys(onLeave: () => void): void {
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent): void => {
      if (event.altKey || event.shiftKey || event.composedPath()[0] instanceof HTMLInputElement) return;
      const typed = event.key.toLowerCase();
      const isChord = event.ctrlKey || event.metaKey;
      if (isChord && typed !== "z") return;
      const key = isChord ? "u" : typed;
      if (key === "escape") onLeave();
      else if (Object.hasOwn(MOVES, key)) act(MOVES[key]);
      // A key that is held down would decide on pairs that no one has seen.
      else if (event.repeat) return;
      else if (Object.hasOwn(DECISIONS, key)) act(DECISIONS[key]);
      else if (key === "e") exportPairs();
      else return;
      event.preventDefault();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, [onLeave]);
}

function Answer({
  isWinner,
  text,
  stretches,
  model,
}: {
  isWinner: boolean;
  text: string;
  stretches?: Stretch[];
  model?: string;
}): VNode {
  const title = isWinner ? "Chosen" : "Rejected";
  return (
    <section class={`answer card ${isWinner ? "chosen" : "rejected"}`} aria-label={title}>
      <header>
        <Icon name={isWinner ? "thumbsup" : "thumbsdown"} />
        <h2>{title}</h2>
        {model && <Badge title="The model that wrote this answer">{model}</Badge>}
        <span class="muted">{formatCount([...text].length, "character")}</span>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: text that scrolls needs the keyboard's focus. */}
      <p class="text" dir="auto" tabIndex={0}>
        {text.trim() === "" && <em class="muted">Empty</em>}
        {stretches?.map((stretch, place) => (stretch.isOwn ? <mark key={place}>{stretch.text}</mark> : stretch.text)) ??
          text}
      </p>
    </section>
  );
}

function Comparison({ pair }: { pair: ShownPair }): VNode {
  const stretches = useMemo(() => differences(pair.chosen, pair.rejected), [pair.chosen, pair.rejected]);
  const prompt = useRef<HTMLDivElement>(null);
  // The answers reply to the end of a long conversation.
  useLayoutEffect(() => prompt.current?.scrollTo(0, prompt.current.scrollHeight), []);
  const isSwapped = pair.decision === "swap";
  if (!pair.prompt) return <Empty icon="circle-slash" title="This row gave no texts to show." />;
  return (
    <>
      <section class="prompt card" aria-label="Prompt">
        <h2>Prompt</h2>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: text that scrolls needs the keyboard's focus. */}
        <div class={pair.turns ? "text turns" : "text"} dir="auto" tabIndex={0} ref={prompt}>
          {pair.turns?.flatMap(({ role, text }, index) => [
            <strong key={`role ${index}`}>{role}</strong>,
            <p key={index} dir="auto">
              {text}
            </p>,
          ]) ?? pair.prompt}
        </div>
      </section>
      <div class="answers">
        <Answer isWinner={!isSwapped} text={pair.chosen} stretches={stretches?.[0]} />
        <Answer isWinner={isSwapped} text={pair.rejected} stretches={stretches?.[1]} model={pair.model} />
      </div>
      <p class="muted">
        {stretches
          ? "Marked words are in one answer only."
          : "The answers have too little in common to mark their differences."}
      </p>
    </>
  );
}

function Controls({ page, canUndo, pair }: NonNullable<ReviewState["shown"]> & { pair: ShownPair }): VNode {
  const button = (action: ReviewAction, key: string, label: string, icon: string, disabled: boolean): VNode => (
    <Button icon={icon} disabled={disabled} onClick={() => act(action)}>
      {label} <kbd>{key}</kbd>
    </Button>
  );
  const isDropped = pair.dropped !== undefined;
  const goTo = (typed: string): void => {
    if (/^\s*\d+\s*$/.test(typed)) act({ goTo: Number(typed) - 1 });
    // The next key is a decision, and not more of the number.
    (document.activeElement as HTMLElement | null)?.blur();
  };
  return (
    <div class="controls">
      <Toolbar>
        {button("keep", "K", "Keep", "check", isDropped)}
        {button("swap", "S", "Swap", "arrow-swap", isDropped)}
        {button("drop", "D", "Drop", "trash", isDropped)}
        {button("undo", "U", "Undo", "discard", !canUndo)}
      </Toolbar>
      <Toolbar>
        <IconButton
          icon="chevron-left"
          label="Previous Pair (Left Arrow)"
          disabled={page.index === 0}
          onClick={() => act("previous")}
        />
        <TextField
          label="Go to pair"
          size={Math.max(String(page.total).length, 2)}
          value={String(page.index + 1)}
          onCommit={goTo}
        />
        <span>of {formatNumber(page.total)}</span>
        <IconButton
          icon="chevron-right"
          label="Next Pair (Right Arrow)"
          disabled={page.index + 1 === page.total}
          onClick={() => act("next")}
        />
      </Toolbar>
    </div>
  );
}

function Status({ shown, pair }: { shown: NonNullable<ReviewState["shown"]>; pair: ShownPair }): VNode {
  const { index, total, numDecided } = shown.page;
  return (
    <div class="status">
      <span role="status">
        <strong>
          Pair {formatNumber(index + 1)} of {formatNumber(total)}
        </strong>{" "}
        {pair.decision && <Badge>{DECISION_LABELS[pair.decision]}</Badge>}{" "}
        <span class="muted">{shown.announcement}</span>
      </span>
      {pair.decision && <Link onClick={() => act("clear")}>Clear decision (C)</Link>}
      <span class="status-end">
        {pair.margin !== undefined && <span class="muted">Margin {marginText(pair.margin)}</span>}
        <Link onClick={() => host.send("openPosition", pair.at)}>{placeText(pair.at)}</Link>
        {!pair.dropped && <span class="muted">{formatNumber(numDecided)} decided</span>}
        {!pair.dropped && <Bar share={numDecided / total} />}
      </span>
    </div>
  );
}

function Finished({ page: { total, numDecided }, announcement }: NonNullable<ReviewState["shown"]>): VNode {
  const rest = numDecided < total ? " The others stay as they are." : "";
  return (
    <Empty icon="check-all" title="That was the last pair">
      <p>
        {announcement} You have decided {formatNumber(numDecided)} of {formatCount(total, "pair")}.{rest}
      </p>
      <Toolbar>
        <Button icon="export" onClick={exportPairs}>
          Export with Decisions
        </Button>
        <Button icon="discard" onClick={() => act("undo")}>
          Undo <kbd>U</kbd>
        </Button>
        <Button icon="chevron-left" onClick={() => act("previous")}>
          Back
        </Button>
      </Toolbar>
    </Empty>
  );
}

export function Review({
  build,
  filter,
  shown,
  failure,
  onLeave,
}: ReviewState & { build: PairsBuild; onLeave(): void }): VNode {
  useKeys(onLeave);
  // The control that opened the review is gone, and the focus with it.
  useEffect(() => window.focus(), []);
  const pair = shown?.page.pair;
  return (
    <Page
      fill
      title={`Review ${build.label}`}
      facts={[filterText(filter), "Decisions are saved as you go"]}
      actions={
        <>
          <Button icon="arrow-left" onClick={onLeave}>
            Report <kbd>Esc</kbd>
          </Button>
          <Button
            primary={build.isStale}
            icon="export"
            onClick={exportPairs}
            title="Write the output again, with your decisions"
          >
            Export <kbd>E</kbd>
          </Button>
        </>
      }
    >
      {failure && (
        <Notice severity="error">
          {failure} <Link onClick={() => host.send("changeOptions")}>Change the options and build again</Link>
        </Notice>
      )}
      {!failure && !shown && <Loading title="Reading the pairs" />}
      {shown && !pair && <Empty icon="check-all" title="There are no such pairs now." />}
      {shown?.isFinished && <Finished {...shown} />}
      {shown && pair && !shown.isFinished && (
        <div class="review">
          <Controls {...shown} pair={pair} />
          <Status shown={shown} pair={pair} />
          {pair.dropped && <Notice severity="info">Not in the output. {DROP_REASONS[pair.dropped]}.</Notice>}
          <Comparison key={`${shown.page.index} ${pair.id}`} pair={pair} />
        </div>
      )}
    </Page>
  );
}
