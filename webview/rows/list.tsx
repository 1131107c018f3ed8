// A list of any length. A browser caps an element's height, which virtual-list libraries need in full, so past that
// height the scroll bar stands for the list in proportion, and the wheel and the keys still move row by row.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isInRange, type RowQuery, type RowSummary } from "../../src/contracts/rows-view";
import { formatNumber, Icon } from "../ui";
import type { Browser, List } from "./browser";
import { Marked } from "./marked";

const ROW_HEIGHT = 26;
const TALLEST = 4e6;

/** Of a row's turns, the one that put it where it is in the list. */
function lengthOf({ lengths }: RowSummary, query: RowQuery): string {
  const matching = lengths[query.measure]?.filter((length) => isInRange(length, query)) ?? [];
  const pick = query.order === "shortest" ? Math.min : Math.max;
  return matching.length > 0 ? formatNumber(matching.reduce((a, b) => pick(a, b))) : "";
}

export function RowList({ browser, list }: { browser: Browser; list: List }): VNode {
  const { count, cursor } = browser;
  const scroller = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(0);
  const [wantedTop, setTop] = useState(0);
  const range = Math.max(count * ROW_HEIGHT - height, 0);
  const scale = Math.max(range / TALLEST, 1);
  const clamp = (offset: number): number => Math.max(0, Math.min(offset, range));
  const top = clamp(wantedTop);
  const first = Math.floor(top / ROW_HEIGHT);
  const last = Math.min(Math.floor((top + height) / ROW_HEIGHT), count - 1);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const observer = new ResizeObserver(() => element.clientHeight > 0 && setHeight(element.clientHeight));
    observer.observe(element);
    setHeight(element.clientHeight);
    if (document.activeElement === document.body && document.hasFocus()) element.focus();
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const start = cursor.place * ROW_HEIGHT;
    const isFar = start < top - height || start > top + 2 * height;
    if (height > 0)
      setTop(
        isFar
          ? start - Math.floor(height / ROW_HEIGHT / 3) * ROW_HEIGHT
          : Math.max(Math.min(top, start), start + ROW_HEIGHT - height),
      );
  }, [cursor, height > 0]);
  const isInStep = (element: HTMLElement): boolean => Math.abs(element.scrollTop - top / scale) <= 1;
  useLayoutEffect(() => {
    if (scroller.current && !isInStep(scroller.current)) scroller.current.scrollTop = top / scale;
  }, [top, scale]);
  useLayoutEffect(() => browser.show(first, last), [first, last]);

  const move = (event: KeyboardEvent): void => {
    const page = Math.max(last - first - 1, 1);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -count, End: count }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    browser.select(browser.cursor.place + step);
  };
  const wheel = (event: WheelEvent): void => {
    if (scale === 1) return;
    event.preventDefault();
    setTop((before) =>
      clamp(clamp(before) + event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT)),
    );
  };

  const rows: VNode[] = [];
  for (let place = first; place <= last; place++) {
    const summary = browser.summaryAt(place);
    const row = summary?.row ?? (list.selection ? undefined : place + 1);
    rows.push(
      // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and takes the keys
      <div
        key={place}
        id={`place-${place}`}
        class="row"
        role="option"
        aria-selected={place === cursor.place}
        aria-posinset={place + 1}
        aria-setsize={count}
        onClick={() => browser.select(place)}
      >
        <span class="numeric row-number">{row === undefined ? "…" : formatNumber(row)}</span>
        <span class="snippet">
          {summary?.hasProblem && <Icon name="error" label="Has a problem" />}
          {summary && <Marked text={summary.snippet} search={list.query.search} />}
        </span>
        <span class="numeric">{summary && lengthOf(summary, list.query)}</span>
      </div>,
    );
  }
  const isLongerSide = list.query.measure === "sequence" && browser.measures.has("shorter_sequence");
  const numberWidth = `${Math.max(formatNumber(browser.status?.numRows ?? count).length, 4)}ch`;
  return (
    <div class="list" style={{ "--number-width": numberWidth }}>
      <div class="row list-head" aria-hidden="true">
        <span class="numeric row-number">Row</span>
        <span />
        <span class="numeric">
          {browser.status?.shape &&
            (list.query.measure === "turns" ? "Turns" : isLongerSide ? "Longer side" : "Tokens")}
        </span>
      </div>
      <div
        ref={scroller}
        class="scroller"
        role="listbox"
        aria-label="Rows"
        aria-activedescendant={cursor.place >= first && cursor.place <= last ? `place-${cursor.place}` : undefined}
        tabIndex={0}
        onKeyDown={move}
        onWheel={wheel}
        onScroll={({ currentTarget }) => isInStep(currentTarget) || setTop(currentTarget.scrollTop * scale)}
      >
        <div style={{ height: `${range / scale + height}px` }}>
          <div class="window" style={{ height: `${height}px` }}>
            <div style={{ marginTop: `${first * ROW_HEIGHT - top}px` }}>{rows}</div>
          </div>
        </div>
      </div>
    </div>
  );
}
