// The view's state. It asks for one screen and one row at a time, so fast scrolling builds no queue of stale requests.
import { useEffect, useState } from "preact/hooks";
import type { Measure } from "../../src/contracts/measures";
import type { DatasetRef } from "../../src/contracts/project";
import {
  ALL_ROWS,
  type FromRowsView,
  PAGE_SIZE_IN_ROWS,
  type RowDetail,
  type RowQuery,
  type RowSummary,
  type RowsStatus,
  type RowsViewState,
  type ToRowsView,
} from "../../src/contracts/rows-view";
import { connect, formatCount, formatNumber } from "../ui";

export const host = connect<ToRowsView, FromRowsView, RowsViewState>();

const MOST_PAGES = 64;
const pageStart = (place: number): number => place - (place % PAGE_SIZE_IN_ROWS);

export type List = Extract<ToRowsView, { type: "selected" }>;

export class Browser {
  title = "";
  status?: RowsStatus;
  failure?: string;
  uncounted?: string;
  /** What the controls say. The list follows when its rows are found. */
  query = ALL_ROWS;
  list?: List;
  pending?: { text: string; share?: number };
  note?: string;
  /** The selected place in the list. Each new object asks the list to bring it into view. */
  cursor = { place: 0 };
  detail?: RowDetail;
  preview?: Extract<ToRowsView, { type: "preview" }>;
  readonly measures = new Set<Measure>(["sequence"]);

  private dataset?: DatasetRef;
  /** What came before the tokenizer stays on screen until it has come again with its counts. */
  private pages = new Map<number, { rows: RowSummary[]; isCounted: boolean }>();
  private isDetailCounted = false;
  private visible = { first: 0, last: 0 };
  private askedPages = new Map<number, { isCounted: boolean }>();
  private askedDetail?: { isCounted: boolean };
  private wantedRow = host.savedState()?.row;
  private reached = 0;

  constructor(private readonly render: () => void) {}

  get count(): number {
    return this.list?.numRows ?? this.status?.numRows ?? 0;
  }

  summaryAt(place: number): RowSummary | undefined {
    return this.pages.get(pageStart(place))?.rows[place % PAGE_SIZE_IN_ROWS];
  }

  receive(message: ToRowsView): void {
    switch (message.type) {
      case "reset":
        if (this.list && this.list.numRows === undefined) this.wantedRow = this.cursor.place + 1;
        Object.assign(this, { title: message.title, dataset: message.dataset, askedDetail: undefined, reached: 0 });
        this.status = this.list = this.detail = this.preview = this.failure = this.uncounted = this.pending = undefined;
        host.saveState({ dataset: message.dataset, row: this.wantedRow });
        break;
      case "status":
        this.status = message.status;
        break;
      case "failed":
        this.failure = message.message;
        break;
      case "uncounted":
        this.uncounted = message.message;
        break;
      case "show":
        this.query = message.query;
        this.wantedRow = message.row ?? this.wantedRow;
        break;
      case "selecting":
        this.pending = message;
        break;
      case "selected":
        // Back in the whole dataset, the row that was being read stays selected.
        this.wantedRow = message.numRows === undefined ? (this.wantedRow ?? this.detail?.at.row) : undefined;
        Object.assign(this, {
          list: message,
          query: message.query,
          pending: undefined,
          pages: new Map(),
          cursor: { place: 0 },
        });
        this.askedPages.clear();
        this.note = undefined;
        this.isDetailCounted = false;
        break;
      case "page":
        if (message.list === this.list?.list) this.keepPage(message.start, message.rows);
        break;
      case "preview":
        this.preview = message;
        break;
      case "detail":
        // The benchmark reads this mark.
        if (!this.detail) requestAnimationFrame(() => performance.mark("rows shown"));
        this.detail = message.detail;
        this.isDetailCounted = this.askedDetail?.isCounted ?? false;
        this.askedDetail = undefined;
        if (this.dataset) host.saveState({ dataset: this.dataset, row: message.detail.at.row });
        break;
    }
    this.update();
  }

  readonly apply = (changes: Partial<RowQuery>): void => {
    this.query = { ...this.query, ...changes };
    host.post({ type: "query", query: this.query });
    this.render();
  };

  readonly showAll = (): void =>
    this.apply({ ...ALL_ROWS, measure: this.query.measure, min: undefined, max: undefined });

  readonly cancel = (): void => {
    host.post({ type: "cancel" });
    if (this.wantedRow !== undefined) [this.wantedRow, this.pending, this.reached] = [undefined, undefined, 0];
    this.render();
  };

  goTo(row: number): void {
    this.wantedRow = row;
    if (this.list?.numRows !== undefined) this.showAll();
    else this.update();
  }

  select(place: number): void {
    this.cursor = { place: Math.max(0, Math.min(place, this.count - 1)) };
    this.note = undefined;
    this.update();
  }

  show(first: number, last: number): void {
    this.visible = { first, last };
    this.fetch();
  }

  private keepPage(start: number, rows: RowSummary[]): void {
    this.pages.delete(start);
    this.pages.set(start, { rows, isCounted: this.askedPages.get(start)?.isCounted ?? false });
    this.askedPages.delete(start);
    if (this.pages.size > MOST_PAGES) this.pages.delete([...this.pages.keys()][0]);
    for (const { lengths } of rows) for (const measure of Object.keys(lengths)) this.measures.add(measure as Measure);
  }

  private update(): void {
    this.followWantedRow();
    this.fetch();
    this.render();
  }

  private followWantedRow(): void {
    const { wantedRow, status, list, count } = this;
    if (wantedRow === undefined || !status || !list || list.numRows !== undefined) return;
    if (wantedRow > count && !status.isCountFinal && !status.isSettled) {
      this.pending = { text: `Reading up to row ${formatNumber(wantedRow)}`, share: count / wantedRow };
      this.reach(wantedRow);
      return;
    }
    this.wantedRow = this.pending = undefined;
    this.cursor = { place: Math.max(Math.min(wantedRow, count) - 1, 0) };
    this.note =
      wantedRow > count ? `There ${count === 1 ? "is" : "are"} only ${formatCount(count, "row")}.` : undefined;
  }

  private reach(row: number): void {
    if (row <= this.reached) return;
    this.reached = row;
    host.post({ type: "reach", row });
  }

  private fetch(): void {
    const { list, status, count, visible, cursor } = this;
    if (!list || !status || count === 0 || this.failure) return;
    const isCounted = status.tokenizer !== undefined;
    const row = list.numRows === undefined ? cursor.place + 1 : this.summaryAt(cursor.place)?.row;
    if (row !== undefined && !this.askedDetail && (row !== this.detail?.at.row || isCounted !== this.isDetailCounted)) {
      this.askedDetail = { isCounted };
      host.post({ type: "detail", row });
    }
    // In a selection, only its page tells which row the cursor is on.
    const starts = list.numRows === undefined ? [] : [pageStart(cursor.place)];
    for (let start = pageStart(visible.first); start <= Math.min(visible.last, count - 1); start += PAGE_SIZE_IN_ROWS)
      starts.push(start);
    if (this.askedPages.size === 0) {
      for (const start of new Set(starts)) {
        if (this.pages.get(start)?.isCounted === isCounted) continue;
        this.askedPages.set(start, { isCounted });
        host.post({ type: "page", list: list.list, start });
      }
    }
    if (list.numRows === undefined && !status.isCountFinal && visible.last + PAGE_SIZE_IN_ROWS >= count)
      this.reach(count + 1);
  }
}

export function useBrowser(): Browser {
  const [, setVersion] = useState(0);
  const [browser] = useState(() => new Browser(() => setVersion((version) => version + 1)));
  host.useMessages((message) => browser.receive(message));
  useEffect(() => host.post({ type: "ready" }), []);
  return browser;
}
