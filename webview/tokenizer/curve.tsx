import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CompressionCurve } from "../../src/contracts/prepare";
import { Button, formatBytes, formatCount, formatNumber, formatShare, Section } from "../ui";

type Point = CompressionCurve["points"][number];

interface CurveProps {
  curve: CompressionCurve;
  /** The size of the saved tokenizer. */
  size: number;
  onRetrain?(vocabSize?: number): void;
}

const percent = (share: number): string => `${share * 100}%`;

function describe(point: Point, own: Point): string {
  const change = point.num_tokens / own.num_tokens - 1;
  const figure = `A vocabulary of ${formatNumber(point.vocab_size)}: ${formatNumber(point.bytes_per_token, 2)} bytes per token`;
  if (point === own) return `${figure}.`;
  const difference =
    change === 0
      ? "as many tokens as"
      : `${formatShare(Math.abs(change))} ${change < 0 ? "fewer" : "more"} tokens than`;
  return `${figure}. Text takes ${difference} at ${formatNumber(own.vocab_size)}.`;
}

/** A few dozen points in SVG follow the theme and take the keyboard, which a canvas does not. */
export function Curve({ curve, size, onRetrain }: CurveProps): VNode {
  const { points } = curve;
  const own = points.findLast((point) => point.vocab_size <= size) ?? points[0];
  const [chosen, choose] = useState(own);
  const [hovered, hover] = useState<Point>();
  const [first, last] = [points[0].vocab_size, points[points.length - 1].vocab_size];
  const top = Math.ceil(points[points.length - 1].bytes_per_token + 0.01);
  const xOf = (vocabSize: number): number => Math.log(vocabSize / first) / (Math.log(last / first) || 1);
  const yOf = (bytesPerToken: number): string => percent(1 - bytesPerToken / top);
  const place = (point: Point): [string, string] => [percent(xOf(point.vocab_size)), yOf(point.bytes_per_token)];
  const step = Math.ceil(top / 6);
  const levels = Array.from({ length: Math.floor(top / step) + 1 }, (_, index) => index * step);
  const doublings = Array.from({ length: 16 }, (_, power) => 500 * 2 ** power);
  const ticks = [...new Set([first, ...doublings.filter((at) => xOf(at) > 0.08 && xOf(at) < 0.92), last])];
  const nearest = (event: MouseEvent): Point => {
    const box = (event.currentTarget as Element).querySelector("svg")?.getBoundingClientRect() as DOMRect;
    const distance = (point: Point): number => Math.abs(xOf(point.vocab_size) - (event.clientX - box.left) / box.width);
    return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = points[points.indexOf(chosen) + ({ ArrowRight: 1, ArrowLeft: -1 }[event.key] ?? points.length)];
    if (!next) return;
    event.preventDefault();
    hover(undefined);
    choose(next);
  };
  const shown = hovered ?? chosen;
  return (
    <Section
      title="Compression by vocabulary size"
      note={`Bytes per token on ${formatCount(curve.num_held_out_rows, "held-out row")} (${formatBytes(curve.num_held_out_bytes)}). Where the curve flattens, more tokens buy little.${onRetrain ? " Click a point to train at its size." : ""}`}
      actions={
        onRetrain && (
          <Button onClick={() => onRetrain(chosen === own ? undefined : chosen.vocab_size)}>
            {chosen === own ? "Train at Another Size…" : `Train at ${formatNumber(chosen.vocab_size)}…`}
          </Button>
        )
      }
    >
      <figure class="curve">
        <div
          role="slider"
          tabIndex={0}
          aria-label="Vocabulary size"
          aria-valuemin={first}
          aria-valuemax={last}
          aria-valuenow={chosen.vocab_size}
          aria-valuetext={describe(chosen, own)}
          onKeyDown={onKeyDown}
          onClick={(event) => choose(nearest(event))}
          onPointerMove={(event) => hover(nearest(event))}
          onPointerLeave={() => hover(undefined)}
        >
          <svg aria-hidden="true">
            {levels.map((level) => (
              <g key={level}>
                <line class="grid" x1="0" x2="100%" y1={yOf(level)} y2={yOf(level)} />
                <text x="-10" y={yOf(level)} dy="4" text-anchor="end">
                  {level}
                </text>
              </g>
            ))}
            {ticks.map((tick) => (
              <text key={tick} x={percent(xOf(tick))} y="100%" dy="18" text-anchor="middle">
                {formatNumber(tick)}
              </text>
            ))}
            <line class="own" x1={place(own)[0]} x2={place(own)[0]} y1="-4" y2="100%" />
            <text x={place(own)[0]} y="-8" text-anchor={xOf(own.vocab_size) > 0.9 ? "end" : "middle"}>
              {own.vocab_size === size ? "this tokenizer" : "nearest to this tokenizer"}
            </text>
            {points.slice(1).map((point, index) => {
              const [[x1, y1], [x2, y2]] = [place(points[index]), place(point)];
              return <line key={point.vocab_size} class="trend" {...{ x1, y1, x2, y2 }} />;
            })}
            {points.map((point) => (
              <circle
                key={point.vocab_size}
                class={point === chosen ? "chosen" : undefined}
                cx={place(point)[0]}
                cy={place(point)[1]}
                r={point === chosen || point === shown ? 5.5 : 3}
              />
            ))}
          </svg>
        </div>
        <figcaption>{describe(shown, own)}</figcaption>
      </figure>
    </Section>
  );
}
