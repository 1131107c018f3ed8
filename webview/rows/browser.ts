// All of the row browser's state. After each change it asks for what is missing, one request of a kind at a time, so
// fast scrolling builds no queue. A reply goes to the object that asked, so a late one changes nothing on screen.
import { useRef, useState } from "preact/hooks";
import { CancelledError } from "../../src/contracts/errors";
import type { Measure } from "../../src/contracts/measures";
import type { Problem } from "../../src/contracts/problem";
import {
  ALL_ROWS,
  needsLengths,
  PAGE_SIZE_IN_ROWS,
  type RowDetail,
  type RowMode,
  type RowQuery,
  type RowSummary,
  type RowsEvent,
  type RowsReply,
  type RowsRequest,
  type RowsRequests,
  type RowsStatus,
  type RowsViewState,
  type Selection,
} from "../../src/contracts/rows-view";
import { connect, formatCount, formatNumber, problemOf } from "../ui";

export const host = connect<RowsRequests, RowsEvent, RowsViewState>();

const MOST_PAGES = 64;
/** A file up to this size is read again as soon as it changes. For a larger one the user decides. */
const RELOADS_ITSELF_IN_BYTES = 50e6;
const pageStart = (place: number): number => place - (place % PAGE_SIZE_IN_ROWS);

/** With no selection, the list is the whole dataset. */
export interface List {
  query: RowQuery;
  selection?: Selection;
  /** What came before the tokenizer stays on screen until it has come again with its counts. */
  pages: Map<number, { rows: RowSummary[]; isCounted: boolean }>;
}

/** One dataset as it was when it was opened, under one set of settings. */
export class Browser {
  status?: RowsStatus;
  failure?: Problem;
  uncounted?: Problem;
  mode: RowMode;
  /** What the controls say. The list follows when its rows are found. */
  query = ALL_ROWS;
  list?: List;
  selecting?: { text: string; share?: number };
  note?: string;
  /** The selected place in the list. Each new object asks the list to bring it into view. */
  cursor = { place: 0 };
  detail?: RowDetail;
  readonly measures = new Set<Measure>(["sequence"]);

  private isClosed = false;
  private awaitsTokenizer = true;
  private readonly running = new Set<string>();
  private detailOf?: { row: number; isCounted: boolean };
  private visible = { first: 0, last: 0 };
  private wantedRow?: number;

  constructor(
    readonly opened: RowsEvent & { type: "open" },
    private readonly render: () => void,
    before?: Browser,
  ) {
    before?.close();
    this.query = opened.query ?? before?.query ?? ALL_ROWS;
    this.mode = opened.mode ?? before?.mode ?? "turns";
    this.wantedRow = opened.row ?? before?.wantedRow ?? host.savedState()?.row;
    host.saveState({ dataset: opened.dataset, row: this.wantedRow });
    this.update();
  }

  get count(): number {
    return this.list?.selection?.numRows ?? this.status?.numRows ?? 0;
  }

  /** What the user waits for, and may cancel. */
  get pending(): { text: string; share?: number } | undefined {
    const { selecting, wantedRow, list, count } = this;
    if (selecting || wantedRow === undefined || !list) return selecting;
    return { text: `Reading up to row ${formatNumber(wantedRow)}`, share: count / wantedRow };
  }

  summaryAt(place: number): RowSummary | undefined {
    return this.list?.pages.get(pageStart(place))?.rows[place % PAGE_SIZE_IN_ROWS];
  }

  receive(event: RowsEvent): void {
    if (event.type === "file-changed") this.status ? this.start("status", () => this.ask({})) : this.reload();
    else if (event.type === "selecting") Object.assign(this.selecting ?? {}, event);
    else if (event.query) {
      this.wantedRow = event.row;
      this.mode = event.mode ?? this.mode;
      this.find(event.query);
    }
    this.render();
  }

  readonly apply = (changes: Partial<RowQuery>): void => this.find({ ...this.query, ...changes });

  readonly setMode = (mode: RowMode): void => {
    this.mode = mode;
    this.render();
  };

  readonly showAll = (): void => this.find({ ...ALL_ROWS, measure: this.query.measure });

  readonly cancel = (): void => {
    this.wantedRow = undefined;
    this.find(this.list?.query ?? ALL_ROWS);
  };

  readonly reload = (): void => {
    this.close();
    host.send("reload");
  };

  /** Says why what was typed changes nothing. */
  refuse(note: string): void {
    this.note = note;
    this.render();
  }

  goTo(row: number): void {
    this.wantedRow = row;
    if (this.list?.selection) this.showAll();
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

  private close(): void {
    if (this.selecting) host.send("cancelSelect");
    this.isClosed = true;
  }

  /** Leads to the list of a query: at once if that is the whole dataset, or the list that is shown. */
  private find(wanted: RowQuery): void {
    const { status, list } = this;
    if (this.selecting) host.send("cancelSelect");
    this.selecting = undefined;
    const query =
      !status || status.shape || !needsLengths(wanted)
        ? wanted
        : { ...ALL_ROWS, search: wanted.search, where: wanted.where };
    this.query = query;
    if (status && query !== list?.query) {
      if (query.search === "" && !query.where && !needsLengths(query)) this.showList(query);
      else void this.findSelection(query, status.key);
    }
    this.update();
  }

  private async findSelection(query: RowQuery, key: string): Promise<void> {
    this.selecting = { text: query.search ? "Searching" : "Finding the rows" };
    const own = this.selecting;
    const outcome = await host.request("select", { key, query }).catch((error: Error) => error);
    if (this.selecting !== own || this.isClosed) return;
    this.selecting = undefined;
    if (outcome instanceof Error) {
      this.find(this.list?.query ?? ALL_ROWS);
      // A filter with a typo stays in its field, to be corrected.
      this.query = { ...this.query, where: query.where };
      this.note = outcome.message;
    } else this.showList(query, outcome);
    this.update();
  }

  private showList(query: RowQuery, selection?: Selection): void {
    // Back in the whole dataset, the row that was being read stays selected.
    this.wantedRow = selection ? undefined : (this.wantedRow ?? this.detail?.at.row);
    this.list = { query, selection, pages: new Map() };
    this.cursor = { place: 0 };
    this.note = undefined;
  }

  private update(): void {
    const { wantedRow, status, list, count } = this;
    const isWhole = list && !list.selection;
    if (wantedRow !== undefined && isWhole && (wantedRow <= count || status?.isCountFinal || status?.isSettled)) {
      this.wantedRow = undefined;
      this.cursor = { place: Math.max(Math.min(wantedRow, count) - 1, 0) };
      if (wantedRow > count) this.note = `There ${count === 1 ? "is" : "are"} only ${formatCount(count, "row")}.`;
    }
    this.fetch();
    this.render();
  }

  private fetch(): void {
    const { list, status, count, visible, cursor, detailOf } = this;
    if (!status) this.start("status", () => this.ask({}).then(() => this.find(this.query)));
    if (!status || !list) return;
    const isCounted = status.tokenizer !== undefined;
    const row = list.selection ? this.summaryAt(cursor.place)?.row : cursor.place + 1;
    if (count > 0 && row !== undefined && (row !== detailOf?.row || isCounted !== detailOf.isCounted))
      this.start("detail", () => this.fetchDetail(row, isCounted));

    // In a selection, only its page tells which row the cursor is on.
    const starts = new Set(list.selection && count > 0 ? [pageStart(cursor.place)] : []);
    for (let start = pageStart(visible.first); start <= Math.min(visible.last, count - 1); start += PAGE_SIZE_IN_ROWS)
      starts.add(start);
    const missing = [...starts].filter((start) => list.pages.get(start)?.isCounted !== isCounted);
    if (missing.length > 0)
      this.start("pages", () => Promise.all(missing.map((start) => this.fetchPage(list, start, isCounted))));

    // Once the first rows are on screen there is time for the tokenizer, and then for the index.
    if (this.awaitsTokenizer && (detailOf || count === 0)) this.start("tokenizer", () => this.loadTokenizer());
    // A local dataset is indexed to its end. A remote one is downloaded only as far as the user goes.
    const needed = list.selection || status.isCountFinal ? 0 : (this.wantedRow ?? visible.last + PAGE_SIZE_IN_ROWS + 1);
    const indexTo =
      needed > status.numRows ? needed : status.isLocal && !this.awaitsTokenizer ? Number.MAX_SAFE_INTEGER : 0;
    if (indexTo > 0 && !status.isSettled) this.start("index", () => this.ask({ indexTo }));
  }

  /** Starts the work unless some of its kind is under way, and looks at what is missing when it has ended. */
  private start(kind: string, work: () => Promise<unknown>): void {
    if (this.isClosed || this.failure || this.running.has(kind)) return;
    this.running.add(kind);
    void work()
      .catch((error) => {
        if (!(error instanceof CancelledError)) this.failure = problemOf(error);
      })
      .then(() => {
        this.running.delete(kind);
        this.update();
      });
  }

  private async loadTokenizer(): Promise<void> {
    await this.askCounting({}, true);
    this.awaitsTokenizer = false;
  }

  private async fetchDetail(row: number, isCounted: boolean): Promise<void> {
    const { detail } = await this.askCounting({ row }, isCounted);
    // The benchmark reads this mark.
    if (!this.detail) requestAnimationFrame(() => performance.mark("rows shown"));
    this.detail = detail;
    this.detailOf = { row, isCounted };
    host.saveState({ dataset: this.opened.dataset, row });
  }

  private async fetchPage({ pages, selection, query }: List, start: number, isCounted: boolean): Promise<void> {
    const page = { start, selection: selection?.name, search: query.search };
    const { page: rows = [] } = await this.askCounting({ page }, isCounted);
    pages.delete(start);
    pages.set(start, { rows, isCounted });
    if (pages.size > MOST_PAGES) pages.delete([...pages.keys()][0]);
    for (const { lengths } of rows) for (const measure of Object.keys(lengths)) this.measures.add(measure as Measure);
    this.render();
  }

  /** Rows show even when their tokens cannot be counted. */
  private async askCounting(request: RowsRequest, countTokens: boolean): Promise<RowsReply> {
    if (!countTokens || this.uncounted !== undefined) return this.ask(request);
    const { tokenizer, isLocal, isSettled } = this.status ?? {};
    try {
      return await this.ask({ ...request, countTokens, isQuick: tokenizer !== undefined && isLocal && isSettled });
    } catch (error) {
      if (error instanceof CancelledError) throw error;
      const reply = await this.ask(request);
      this.uncounted = problemOf(error);
      return reply;
    }
  }

  private async ask(request: RowsRequest): Promise<RowsReply> {
    const reply = await host.request("rows", request);
    const [before, now] = [this.status, reply.status];
    // A new process may have found a file that is not the one whose rows are shown.
    const isOther = before !== undefined && before.key !== now.key;
    if (!this.isClosed && (isOther || (now.isStale && (now.sizeInBytes ?? 0) <= RELOADS_ITSELF_IN_BYTES)))
      this.reload();
    if (this.isClosed) throw new CancelledError();
    this.status = { ...now, tokenizer: now.tokenizer ?? before?.tokenizer };
    return reply;
  }
}

export function useBrowser(): Browser | undefined {
  const [, setRendered] = useState({});
  const browser = useRef<Browser | undefined>(undefined);
  host.useEvents((event) => {
    if (event.type !== "open" || event.version === browser.current?.opened.version) browser.current?.receive(event);
    else browser.current = new Browser(event, () => setRendered({}), browser.current);
  });
  return browser.current;
}
