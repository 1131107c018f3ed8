import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { formatNumber } from "../../src/contracts/wording";

/** Holds the values from `from` up to, but not including, `to`. */
export interface Bin {
  from: number;
  to: number;
  count: number;
}

interface HistogramProps {
  label: string;
  /** In order, each starting where the last ends. Keep the array between renders: a new one rebuilds the chart. */
  bins: readonly Bin[];
  /** The words for a bar under the pointer or the keyboard's focus. */
  describe(bin: Bin): string;
  onSelect?(bin: Bin): void;
  /** A line across the chart. What lies past it takes the warning colour. */
  marker?: { value: number; label: string };
  /** For bins that grow by a factor. The first must start above 0. */
  logarithmic?: boolean;
  height?: number;
}

const chartFont = (sizeInPixels: number): string => `${sizeInPixels}px ${getComputedStyle(document.body).fontFamily}`;

/** A canvas takes only a plain colour, and a variable may hold `light-dark()`. An element resolves it. */
function themeColour(plot: uPlot, name: string): string {
  plot.under.style.color = `var(${name})`;
  return getComputedStyle(plot.under).color;
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export function Histogram(props: HistogramProps): VNode {
  const { label, bins, describe, onSelect, marker, logarithmic, height = 180 } = props;
  const container = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot | undefined>(undefined);
  const [active, setActive] = useState<number>();
  const latest = useRef({ marker, active });
  latest.current = { marker, active };

  useEffect(() => {
    const element = container.current;
    if (!element || bins.length === 0) return;
    const plot = new uPlot(
      {
        ...frame(bins, logarithmic),
        width: element.clientWidth,
        height,
        hooks: {
          draw: [(self) => drawBars(self, bins, latest.current)],
          setCursor: [(self) => setActive(binUnderPointer(self, bins))],
        },
      },
      [bins.map((bin) => bin.from), bins.map((bin) => bin.count)],
      element,
    );
    chart.current = plot;
    const resize = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height }));
    resize.observe(element);
    // A canvas does not follow CSS variables, which VS Code rewrites on the root when the theme changes.
    const theme = new MutationObserver(() => plot.redraw(false, true));
    theme.observe(document.documentElement, { attributeFilter: ["style"] });
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => plot.redraw(false, true);
    return () => {
      resize.disconnect();
      theme.disconnect();
      scheme.onchange = null;
      plot.destroy();
    };
  }, [bins, logarithmic, height]);

  useEffect(() => chart.current?.redraw(false), [marker?.value, active]);

  const bin = active === undefined ? undefined : bins[active];
  const select = (): void => void (bin?.count && onSelect?.(bin));
  const onKeyDown = (event: KeyboardEvent): void => {
    const filled = bins.flatMap(({ count }, index) => (count > 0 ? [index] : []));
    if (event.key === "ArrowRight") setActive(filled.find((index) => index > (active ?? -1)) ?? active);
    else if (event.key === "ArrowLeft") setActive(filled.findLast((index) => index < (active ?? Infinity)) ?? active);
    else if (event.key === "Enter") select();
    else return;
    event.preventDefault();
  };

  return (
    <figure class="histogram">
      <div
        ref={container}
        class={onSelect && bin?.count ? "selectable" : undefined}
        style={{ height: `${height}px` }}
        role="application"
        aria-roledescription="histogram"
        aria-label={`${label}. The arrow keys move between bars${onSelect ? ", and Enter opens one" : ""}.`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the bars are read and opened with the keyboard.
        tabIndex={0}
        onClick={select}
        onKeyDown={onKeyDown}
        onBlur={() => setActive(undefined)}
      />
      <figcaption aria-live="polite" class={bin ? undefined : "muted"}>
        {bin ? describe(bin) : label}
      </figcaption>
    </figure>
  );
}

/** The scales and axes. uPlot's own bars have one width and one colour, so `drawBars` draws them. */
function frame(bins: readonly Bin[], logarithmic?: boolean): Omit<uPlot.Options, "width" | "height"> {
  const axis = {
    stroke: (plot: uPlot) => themeColour(plot, "--muted"),
    font: chartFont(11),
    ticks: { show: false },
  };
  const isCounting = !logarithmic && bins.every(({ from, to }) => Number.isInteger(from) && to === from + 1);
  // A lone bar would fill the chart.
  const margin = isCounting ? Math.max(0, 5 - bins.length) / 2 : 0;
  const start = bins[0].from - margin;
  const end = bins[bins.length - 1].to + margin;
  const tallest = Math.max(1, ...bins.map((bin) => bin.count));
  const wholeSteps = Array.from({ length: 13 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
  const thinned = (ticks: number[], { width }: uPlot): number[] =>
    ticks.filter((_, index) => index % Math.ceil((ticks.length * 52) / width) === 0);
  const powersOfTwo = Array.from({ length: 40 }, (_, power) => 2 ** power).filter((at) => at >= start && at <= end);
  // A bar that holds one value has that value under its middle.
  const ownTicks = logarithmic ? powersOfTwo : isCounting ? bins.map(({ from }) => from + 0.5) : undefined;
  return {
    legend: { show: false },
    padding: [18, 20, 0, 0],
    cursor: { x: false, y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: { time: false, distr: logarithmic ? 3 : 1, log: 2, range: () => [start, end] },
      y: { range: () => [0, tallest] },
    },
    series: [{}, { paths: () => null, points: { show: false } }],
    axes: [
      {
        ...axis,
        size: 24,
        space: 44,
        grid: { show: false },
        ...(ownTicks ? { splits: (plot) => thinned(ownTicks, plot), filter: (_, splits) => splits } : {}),
        ...(!logarithmic && end - start > 4 ? { incrs: wholeSteps } : {}),
        values: (_, splits) =>
          splits.map((at) => (isCounting || Number.isInteger(at) ? formatNumber(Math.floor(at)) : String(at))),
      },
      {
        ...axis,
        size: 40,
        incrs: wholeSteps,
        grid: { stroke: (plot) => themeColour(plot, "--grid"), width: 1 },
        values: (_, splits) => splits.map(compact.format),
      },
    ],
  };
}

function binUnderPointer(plot: uPlot, bins: readonly Bin[]): number | undefined {
  const { left = -1 } = plot.cursor;
  const value = plot.posToVal(left, "x");
  const index = left < 0 ? -1 : bins.findIndex((bin) => value < bin.to);
  return index < 0 ? undefined : index;
}

function drawBars(
  plot: uPlot,
  bins: readonly Bin[],
  { marker, active }: { marker?: HistogramProps["marker"]; active?: number },
): void {
  const { ctx: canvas, bbox: box } = plot;
  const pixel = uPlot.pxRatio;
  const xOf = (value: number): number => Math.round(plot.valToPos(value, "x", true));
  const bottom = box.top + box.height;
  const markerX = marker ? xOf(marker.value) : Infinity;
  const [within, past, ink] = ["--chart", "--chart-warning", "--vscode-foreground"].map((name) =>
    themeColour(plot, name),
  );
  canvas.save();
  bins.forEach((bin, index) => {
    if (bin.count === 0) return;
    const left = xOf(bin.from);
    const right = Math.max(left + 1, xOf(bin.to) - pixel);
    // One row among millions is often the one that matters, so no bar is too low to see.
    const height = Math.max(2 * pixel, bottom - plot.valToPos(bin.count, "y", true));
    const split = Math.min(right, Math.max(left, markerX));
    canvas.fillStyle = index === active ? ink : within;
    canvas.fillRect(left, bottom - height, split - left, height);
    canvas.fillStyle = index === active ? ink : past;
    canvas.fillRect(split, bottom - height, right - split, height);
  });
  if (marker && markerX >= box.left && markerX <= box.left + box.width) {
    canvas.fillStyle = ink;
    canvas.fillRect(markerX, box.top - 14 * pixel, pixel, box.height + 14 * pixel);
    canvas.font = chartFont(11 * pixel);
    canvas.textBaseline = "top";
    const onRightHalf = markerX > box.left + box.width / 2;
    canvas.textAlign = onRightHalf ? "right" : "left";
    canvas.fillText(marker.label, markerX + (onRightHalf ? -5 : 6) * pixel, box.top - 14 * pixel);
  }
  canvas.restore();
}
