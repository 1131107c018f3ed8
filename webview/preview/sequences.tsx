// A preview's whole content: counts, what is wrong with the row, and its tokens. Other views embed this.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Preview, TokenRange, TokenSequence } from "../../src/contracts/preview";
import { describeSides, type SideLength, UNDESIRABLE } from "../../src/contracts/side-lengths";
import { Checkbox, formatCount, formatNumber, Link, Notice, ProblemNotice, Tabs } from "../ui";
import { hasMask, numKeptOf } from "./token-list";
import { TokenView } from "./tokens";

/** After a longer prompt the first trained token may be off the screen, so a link leads to it. */
const TOKENS_IN_SIGHT = 100;

const MASK_SOURCES = {
  template: { label: "mask from the template", title: "The template marks the answers with generation blocks." },
  derived: {
    label: "mask derived",
    title: "The template has no generation blocks, so the mask was worked out from its output.",
  },
};

function countWithin(ranges: TokenRange[], { start, end }: TokenRange): number {
  return ranges.reduce((sum, range) => sum + Math.max(Math.min(range.end, end) - Math.max(range.start, start), 0), 0);
}

function lengthOf(sequence: TokenSequence): SideLength {
  const { length } = sequence.ids;
  return {
    length,
    numTrained: hasMask(sequence) ? countWithin(sequence.trained, { start: 0, end: length }) : undefined,
  };
}

function CutNotice({ sequence, onShow }: { sequence: TokenSequence; onShow(index: number): void }): VNode | null {
  const { ids, kept, trained, cutWithin = [] } = sequence;
  const numKept = numKeptOf(sequence);
  if (numKept === ids.length) return null;
  if (numKept === 0) return <Notice severity="error">The row is over the maximum length, so it is dropped.</Notice>;
  const numTrained = countWithin(trained, { start: 0, end: ids.length });
  const numLost = cutWithin.reduce(
    (sum, gap) => sum + countWithin(trained, gap),
    numTrained - countWithin(trained, kept),
  );
  const losesAll = numTrained > 0 && numLost === numTrained;
  return (
    <Notice severity={losesAll ? "error" : "warning"}>
      The cut at {formatNumber(numKept)} removes {formatCount(ids.length - numKept, "token")}
      {losesAll ? ", and with them every trained one" : numLost > 0 && `, ${formatNumber(numLost)} of them trained`}.{" "}
      <Link onClick={() => onShow(kept.start > 0 ? kept.start : (cutWithin[0]?.start ?? kept.end))}>Show the cut</Link>
    </Notice>
  );
}

function Sequence({
  sequence,
  showIds,
  differing,
}: {
  sequence: TokenSequence;
  showIds: boolean;
  differing?: Uint8Array;
}): VNode {
  const { side, trained, maskSource } = sequence;
  const [jumpTo, setJump] = useState<{ index: number }>();
  useEffect(() => setJump(undefined), [sequence]);
  const source = maskSource === "template" || maskSource === "derived" ? MASK_SOURCES[maskSource] : undefined;
  const numDiffering = differing?.reduce((sum, bit) => sum + bit, 0);
  const nextDifference = (): void => {
    const from = jumpTo && differing ? differing.indexOf(1, differing.indexOf(0, jumpTo.index) >>> 0) : -1;
    setJump({ index: from >= 0 ? from : (differing?.indexOf(1) ?? 0) });
  };
  return (
    <section class="sequence" aria-label={side}>
      <ul class="facts">
        {!side && (
          <li>
            <strong>{describeSides([lengthOf(sequence)])}</strong>
          </li>
        )}
        {(trained[0]?.start ?? 0) > TOKENS_IN_SIGHT && (
          <li>
            <Link onClick={() => setJump({ index: trained[0].start })}>Go to the first trained token</Link>
          </li>
        )}
        {source && <li title={source.title}>{source.label}</li>}
        {numDiffering !== undefined && (
          <li>
            {numDiffering === 0 ? (
              "none differs"
            ) : (
              <Link title="Go to the next difference" onClick={nextDifference}>
                {formatNumber(numDiffering)} different
              </Link>
            )}
          </li>
        )}
      </ul>
      {maskSource === "unknown" && (
        <Notice severity="warning">
          Which tokens are trained cannot be derived here. Put a generation block around the answer in the template.
        </Notice>
      )}
      {hasMask(sequence) && trained.length === 0 && (
        <Notice severity="warning">No token of this row is trained.</Notice>
      )}
      <CutNotice sequence={sequence} onShow={(index) => setJump({ index })} />
      <TokenView sequence={sequence} showIds={showIds} differing={differing} jumpTo={jumpTo} />
    </section>
  );
}

interface SequencesProps {
  preview: Preview;
  showIds: boolean;
  /** For each sequence, the tokens to outline. */
  differing?: (Uint8Array | undefined)[];
  /** Shown after a problem's text. */
  remedy?: ComponentChildren;
  /** Which side of a pair is shown. */
  side: number;
  onSide(side: number): void;
}

export function Sequences({
  preview: { sequences, notes: allNotes, problem, fault, isUndesirable },
  side,
  onSide,
  showIds,
  differing,
  remedy,
}: SequencesProps): VNode {
  const notes = allNotes.filter((note) => note !== fault?.message);
  const index = Math.min(side, sequences.length - 1);
  const sides = describeSides(sequences.map(lengthOf)).map((label, place) => ({ label, value: String(place) }));
  return (
    <div class={isUndesirable || index > 0 ? "sequences undesirable" : "sequences"}>
      {problem && <ProblemNotice problem={problem}>{remedy}</ProblemNotice>}
      {fault && <ProblemNotice problem={fault} />}
      {isUndesirable && <Notice severity="info">{UNDESIRABLE}</Notice>}
      {notes.length > 0 && (
        <Notice severity="warning">
          {notes.length === 1 ? (
            notes[0]
          ) : (
            <details>
              <summary>
                {notes[0]} <span class="muted">And {formatNumber(notes.length - 1)} more.</span>
              </summary>
              {notes.slice(1).map((note) => (
                <p key={note}>{note}</p>
              ))}
            </details>
          )}
        </Notice>
      )}
      {sides.length > 1 && (
        <Tabs
          label="Side of the pair"
          value={String(index)}
          options={sides}
          onChange={(value) => onSide(Number(value))}
        />
      )}
      {index >= 0 && <Sequence sequence={sequences[index]} showIds={showIds} differing={differing?.[index]} />}
    </div>
  );
}

export function Legend({ showsMask = true, children }: { showsMask?: boolean; children?: ComponentChildren }): VNode {
  return (
    <div class="legend token-view">
      {showsMask && <span class="token trained">trained</span>}
      {showsMask && <span class="token odd">not trained</span>}
      <span class="token added">special</span>
      {children}
    </div>
  );
}

/** The result of the preview job, with its own legend and switch for ids. It scrolls with whatever holds it. */
export function TokenPreview({ preview }: { preview: Preview }): VNode {
  const [showIds, setShowIds] = useState(false);
  const [side, setSide] = useState(0);
  return (
    <div class="sequences">
      {preview.sequences.length > 0 && (
        <Legend showsMask={preview.sequences[0].maskSource !== "none"}>
          <Checkbox label="Token ids" checked={showIds} onChange={setShowIds} />
        </Legend>
      )}
      <Sequences preview={preview} showIds={showIds} side={side} onSide={setSide} />
    </div>
  );
}
