// Draws one sequence of tokens. Only the blocks near the screen become elements, so any length stays quick.
import type { ComponentChild, VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ShownImage, TokenRange, TokenSequence } from "../../src/contracts/preview";
import { formatCount, formatNumber } from "../ui";
import { describeImage, ImageCard } from "./image";
import { hasMask, numKeptOf, TokenList } from "./token-list";
import "./tokens.css";

const BLOCK_LENGTH = 80;
/** A block ends with a line where it can, and at this length where it cannot. */
const MAX_BLOCK_LENGTH = 640;
/** Drawn before it is known what is on the screen. */
const EAGER_TOKENS = 160;
/** Typed text has no mask, which leaves colour free to tell its tokens apart. */
const NUM_HUES = 4;
const UNSEEN = /( +|\t|(?!\u200d)[\p{C}\p{Z}])/u;
const SPACED_WORD = /^ [^\p{C}\p{Z}]+$/u;

export interface TokenViewProps {
  sequence: TokenSequence;
  showIds?: boolean;
  /** 1 for each token to outline as different. */
  differing?: Uint8Array;
}

interface Drawing extends TokenViewProps {
  tokens: TokenList;
}

function blocksOf(tokens: TokenList): TokenRange[] {
  const blocks: TokenRange[] = [];
  const { length } = tokens.sequence.ids;
  for (let start = 0, end = 0; start < length; start = end) {
    // An image is one chip, however many tokens it has.
    for (let count = 1; end < length; count++) {
      end = tokens.imageAt(end)?.end ?? end + 1;
      if (count >= MAX_BLOCK_LENGTH || (count >= BLOCK_LENGTH && tokens.piece(end - 1).endsWith("\n"))) break;
    }
    blocks.push({ start, end });
  }
  return blocks;
}

/** Spaces and tabs stay in the text, so that Find and Copy see them. */
function visible(text: string): ComponentChild {
  if (!UNSEEN.test(text)) return text;
  return text.split(UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part[0] === " " || part === "\t") return <span class={part === "\t" ? "tab" : "space"}>{part}</span>;
    return <span class="unseen">U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}</span>;
  });
}

function drawToken(
  { sequence, tokens, differing, showIds }: Drawing,
  index: number,
  isChosen: boolean,
): ComponentChild[] {
  const piece = tokens.piece(index);
  const classes = [
    index % 2 === 0 ? "token" : "token odd",
    sequence.maskSource === "none" && `hue-${index % NUM_HUES}`,
    tokens.mask[index] && "trained",
    tokens.isAdded(index) && "added",
    tokens.isCut(index) && "cut",
    differing?.[index] && "differs",
    isChosen && "chosen",
  ]
    .filter(Boolean)
    .join(" ");
  // Elements are most of a preview's time, and most tokens are a word after a space.
  if (!showIds && SPACED_WORD.test(piece))
    return [
      <span class={`${classes} spaced`} data-index={index}>
        {piece}
      </span>,
    ];
  const lines = piece.split("\n");
  return lines.flatMap((line, number) => {
    const breaks = number < lines.length - 1;
    if (line === "" && !breaks && number > 0) return [];
    const glyph = breaks ? "newline" : piece === "" ? "partial" : "";
    const part = showIds ? (
      <span class={classes} data-index={index} data-id={number === 0 ? sequence.ids[index] : ""}>
        <span class={glyph}>{visible(line)}</span>
      </span>
    ) : (
      <span class={`${classes} ${glyph}`} data-index={index}>
        {visible(line)}
      </span>
    );
    return breaks ? [part, "\n"] : [part];
  });
}

/** An image's tokens are folded into one chip. */
function drawImage(
  { sequence: { kept }, tokens, differing }: Drawing,
  image: ShownImage & TokenRange,
  chosen = -1,
): ComponentChild[] {
  const { start, end } = image;
  const classes = [
    "token image",
    tokens.mask[start] && "trained",
    (tokens.isCut(start) || tokens.isCut(end - 1)) && "cut",
    differing?.subarray(start, end).includes(1) && "differs",
    start <= chosen && chosen < end && "chosen",
  ];
  const edge = [kept.start, kept.end].find((index) => start < index && index < end);
  const chip = (
    <span class={classes.filter(Boolean).join(" ")} data-index={start}>
      <ImageCard image={image} />
    </span>
  );
  if (edge === undefined) return [chip];
  const mark = <span class="cut-mark">Cut inside this image, after {formatNumber(edge - start)} of its tokens</span>;
  return [chip, mark];
}

function drawBlock(drawing: Drawing, { start, end }: TokenRange, chosen: number | undefined): ComponentChild[] {
  const { kept, cutWithin } = drawing.sequence;
  const drawn: ComponentChild[] = [];
  for (let index = start; index < end; index++) {
    if (index > 0 && (index === kept.start || index === kept.end)) {
      const label = `${index === kept.end ? "Cut after" : "Kept: the last"} ${formatNumber(numKeptOf(drawing.sequence))} tokens`;
      drawn.push(<span class="cut-mark">{label}</span>);
    }
    const gap = cutWithin?.find((range) => range.start === index);
    if (gap) drawn.push(<span class="cut-mark">Cut from here: {formatCount(gap.end - gap.start, "token")}</span>);
    const image = drawing.tokens.imageAt(index);
    drawn.push(...(image ? drawImage(drawing, image, chosen) : drawToken(drawing, index, index === chosen)));
    if (image) index = image.end - 1;
  }
  return drawn;
}

function Block({ drawing, range, chosen }: { drawing: Drawing; range: TokenRange; chosen?: number }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setNear(entries[entries.length - 1].isIntersecting));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  const isDrawn = isNear || range.start < EAGER_TOKENS || chosen !== undefined;
  const content = useMemo(
    () => (isDrawn ? drawBlock(drawing, range, chosen) : drawing.tokens.textOf(range)),
    [drawing, range, isDrawn, chosen],
  );
  return (
    <div ref={element} class={isDrawn ? "block" : "block far"}>
      {content}
    </div>
  );
}

function describeToken({ sequence, tokens }: Drawing, index: number): string {
  const image = tokens.imageAt(index);
  return [
    ...(image
      ? [`Tokens ${formatNumber(image.start + 1)} to ${formatNumber(image.end)}`, "an image", ...describeImage(image)]
      : [
          `Token ${formatNumber(index + 1)}`,
          `id ${sequence.ids[index]}`,
          JSON.stringify(tokens.spelling(index)),
          tokens.isAdded(index) && "special",
        ]),
    tokens.piece(index) === "" && "the start of a character",
    hasMask(sequence) && (tokens.mask[index] ? "trained" : "not trained"),
    tokens.isCut(index) && "cut off",
  ]
    .filter(Boolean)
    .join(" · ");
}

function indexAt(event: Event): number | undefined {
  const index = (event.target as Element).closest<HTMLElement>("[data-index]")?.dataset.index;
  return index === undefined ? undefined : Number(index);
}

/** `jumpTo` moves the token that the keyboard is on, to show the cut or a difference. */
export function TokenView(props: TokenViewProps & { jumpTo?: { index: number } }): VNode {
  const { sequence, showIds, differing, jumpTo } = props;
  const element = useRef<HTMLDivElement>(null);
  const tokens = useMemo(() => new TokenList(sequence), [sequence]);
  const blocks = useMemo(() => blocksOf(tokens), [tokens]);
  const drawing = useMemo((): Drawing => ({ sequence, differing, showIds, tokens }), [tokens, differing, showIds]);
  const [choice, choose] = useState<{ index: number; of: TokenSequence }>();
  const [hovered, hover] = useState<number>();
  const chosen = choice?.of === sequence ? choice.index : undefined;
  const last = sequence.ids.length - 1;
  const moveTo = (index: number | undefined): void =>
    choose(index === undefined ? undefined : { index: Math.max(Math.min(index, last), 0), of: sequence });
  useEffect(() => jumpTo && moveTo(jumpTo.index), [jumpTo]);
  useEffect(
    () =>
      void element.current
        ?.querySelector(".chosen")
        ?.scrollIntoView({ block: choice?.index === jumpTo?.index ? "center" : "nearest" }),
    [choice],
  );
  const onKeyDown = (event: KeyboardEvent): void => {
    const image = tokens.imageAt(chosen ?? -1);
    const target = {
      ArrowRight: image?.end ?? (chosen ?? -1) + 1,
      ArrowLeft: (image?.start ?? chosen ?? 1) - 1,
      Home: 0,
      End: last,
    }[event.key];
    if (target === undefined || event.shiftKey) return;
    event.preventDefault();
    hover(undefined);
    moveTo(target);
  };
  const shown = hovered ?? chosen;
  const drawnBlocks = useMemo(
    () =>
      blocks.map((range, index) => (
        <Block
          key={index}
          drawing={drawing}
          range={range}
          chosen={chosen !== undefined && chosen >= range.start && chosen < range.end ? chosen : undefined}
        />
      )),
    [blocks, drawing, chosen],
  );
  return (
    <div class="token-view">
      <div
        ref={element}
        class={`tokens${showIds ? " with-ids" : ""}${sequence.maskSource === "none" ? " coloured" : ""}`}
        role="application"
        aria-label="Tokens. The left and right arrow keys move from one to the next."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys work here
        tabIndex={0}
        onKeyDown={onKeyDown}
        onClick={(event) => moveTo(indexAt(event))}
        onPointerOver={(event) => hover(indexAt(event))}
        onPointerLeave={() => hover(undefined)}
      >
        {drawnBlocks}
      </div>
      <p class="token-detail muted" aria-live="polite">
        {shown !== undefined && shown <= last ? describeToken(drawing, shown) : "Point at a token to see its id."}
      </p>
    </div>
  );
}
