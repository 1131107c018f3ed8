// Random access to the rows of any format. The index is the dataset's list of chunks, each with the rows and lines before
// it. A chunk of a plain local file only names its bytes; a chunk of an archive or a server holds them, deflated.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { type Origin, rebase } from "../../contracts/problem-log";
import { readFileRange } from "../../io/local";
import type { Chunk, Dataset, Row, RowBlock } from "./dataset";
import { readChunk } from "./read-chunk";

export const ROW_INDEX_VERSION = 1;
const [CHUNKS_FILE, TABLE_FILE] = ["chunks.bin", "table.json"];
const NUM_KEPT_BLOCKS = 3;

type Entry = [rowsBefore: number, linesBefore: number, offsetInBytes: number, lengthInBytes: number];

interface PlacedBlock {
  block: RowBlock;
  origin: Origin;
}

export class RowIndex {
  numRows = 0;
  indexedInBytes = 0;
  isComplete = false;
  private entries: Entry[] = [];
  private folder: string;
  private chunks?: AsyncIterator<Chunk>;
  private last = { file: "", numLines: 0 };
  private storedInBytes = 0;
  private blocks: PlacedBlock[] = [];

  /** An index is built in `draftFolder` and moved to `finalFolder`, so what is found there is whole. */
  constructor(
    private readonly dataset: Dataset,
    private readonly finalFolder: string,
    draftFolder: string,
  ) {
    const table = storedTable(finalFolder);
    this.folder = table ? finalFolder : draftFolder;
    if (!table) mkdirSync(draftFolder, { recursive: true });
    else
      [this.entries, this.numRows, this.indexedInBytes, this.isComplete] = [
        table.entries,
        table.num_rows,
        dataset.sizeInBytes ?? 0,
        true,
      ];
  }

  /** False once someone has emptied the cache. */
  get isOnDisk(): boolean {
    return existsSync(this.folder);
  }

  /** Takes in the next chunk. After it has thrown, the index stays as it is. */
  async extend(): Promise<void> {
    this.chunks ??= this.dataset.chunks()[Symbol.asyncIterator]();
    const { done, value: chunk } = await this.chunks.next();
    if (done) return this.finish();
    const { numRows, numLines } = await readChunk(chunk);
    const linesBefore = chunk.file === this.last.file ? this.last.numLines : 0;
    if (numRows > 0) {
      const stored = deflateRawSync(serialize(chunk), { level: 1 });
      appendFileSync(join(this.folder, CHUNKS_FILE), stored);
      this.entries.push([this.numRows, linesBefore, this.storedInBytes, stored.length]);
      this.storedInBytes += stored.length;
    }
    this.last = { file: chunk.file, numLines: linesBefore + numLines };
    this.numRows += numRows;
    this.indexedInBytes += chunk.sizeInBytes;
  }

  /** Counts from 0. Past the index there is a row only if the format can seek to it. */
  async row(index: number): Promise<Row | undefined> {
    const holds = ({ block, origin }: PlacedBlock): boolean =>
      index >= origin.rowsBefore && index < origin.rowsBefore + block.numRows;
    const placed = this.blocks.find(holds) ?? (await (index < this.numRows ? this.load(index) : this.seek(index)));
    if (!placed || !holds(placed)) return undefined;
    this.blocks = [placed, ...this.blocks.filter((other) => other !== placed)].slice(0, NUM_KEPT_BLOCKS);
    const { block, origin } = placed;
    const row = block.row(index - origin.rowsBefore);
    const at = { ...row.at, ...rebase(row.at, origin) };
    return row.problem
      ? { ...row, at, problem: { ...row.problem, at: rebase(row.problem.at, origin) } }
      : { ...row, at };
  }

  private async load(index: number): Promise<PlacedBlock> {
    let low = 0;
    for (let high = this.entries.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (this.entries[middle][0] <= index) low = middle;
      else high = middle;
    }
    const [rowsBefore, linesBefore, offset, length] = this.entries[low];
    const chunk: Chunk = deserialize(
      inflateRawSync(await readFileRange(join(this.folder, CHUNKS_FILE), offset, length)),
    );
    return { block: await readChunk(chunk), origin: { file: chunk.file, rowsBefore, linesBefore } };
  }

  private async seek(index: number): Promise<PlacedBlock | undefined> {
    if (this.dataset.format !== "parquet" || this.isComplete) return undefined;
    for await (const chunk of this.dataset.chunks({ rows: { start: index, end: index + 1 } })) {
      if (chunk.rowsBefore === undefined) return undefined;
      const block = await readChunk(chunk);
      if (index < chunk.rowsBefore + block.numRows)
        return { block, origin: { file: chunk.file, rowsBefore: chunk.rowsBefore, linesBefore: 0 } };
    }
    return undefined;
  }

  private finish(): void {
    this.isComplete = true;
    const table = { format_version: ROW_INDEX_VERSION, num_rows: this.numRows, entries: this.entries };
    writeFileSync(join(this.folder, TABLE_FILE), JSON.stringify(table));
    try {
      renameSync(this.folder, this.finalFolder);
      this.folder = this.finalFolder;
    } catch {
      // Another window was first. This index serves from its draft.
    }
  }
}

function storedTable(folder: string): { num_rows: number; entries: Entry[] } | undefined {
  try {
    const table = JSON.parse(readFileSync(join(folder, TABLE_FILE), "utf8"));
    return table.format_version === ROW_INDEX_VERSION && existsSync(join(folder, CHUNKS_FILE)) ? table : undefined;
  } catch {
    return undefined;
  }
}
