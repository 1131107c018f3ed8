import type { ColumnMetaData } from "hyparquet";
import type { PortableBytes } from "../../../io/bytes";
import type { RangeReader } from "../../../io/range-reader";
import { check } from "../columnar";
import { decompressorOf, readLevels, readPageHeader, sectionsOf } from "./decode-pages";
import type { Leaf } from "./layout";
import type { LeafPages } from "./read";

interface Page {
  bytes: PortableBytes;
  offset: number;
  /** The rows that it has values of. In the first version of the format, a row may go on from the page before. */
  firstRow: number;
  endRow: number;
  numEntries: number;
  uncompressedSize: number;
  usesDictionary: boolean;
}

const HEADER_GUESS_IN_BYTES = 16 << 10;

export function spanOf(column: ColumnMetaData): { start: number; end: number } {
  const [data, dictionary] = [Number(column.data_page_offset), Number(column.dictionary_page_offset ?? 0)];
  const start = dictionary > 0 && dictionary < data ? dictionary : data;
  return { start, end: start + Number(column.total_compressed_size) };
}

/** Walks the pages of one column of a row group, so that a group of any size can be read a part at a time. */
export class PageCursor {
  private offset: number;
  private readonly end: number;
  private rowsSeen = 0;
  private entriesSeen = 0;
  private mayGoOn = false;
  private dictionary?: PortableBytes;
  private pages: Page[] = [];

  constructor(
    private readonly reader: RangeReader,
    readonly column: ColumnMetaData,
    private readonly leaf: Leaf,
  ) {
    ({ start: this.offset, end: this.end } = spanOf(column));
  }

  /** The end of a page, about `sizeInBytes` of this column after `startRow`. */
  async rowAfter(startRow: number, sizeInBytes: number): Promise<number> {
    let size = 0;
    for (let index = 0; index < this.pages.length || (await this.advance()); index++) {
      const { endRow, uncompressedSize } = this.pages[index];
      if (endRow <= startRow) continue;
      size += uncompressedSize;
      if (size >= sizeInBytes) return endRow;
    }
    return Infinity;
  }

  /** The pages that hold these rows. Calls go forward. */
  async take(startRow: number, endRow: number): Promise<LeafPages> {
    const isComplete = (): boolean => this.rowsSeen > endRow || (this.rowsSeen === endRow && !this.mayGoOn);
    while (!isComplete() && (await this.advance()));
    check(this.rowsSeen >= endRow, `column ${this.leaf.path[0]} has too few rows`);
    this.pages = this.pages.filter((page) => page.endRow > startRow);
    const pages = this.pages.filter((page) => page.firstRow < endRow);
    const dictionary = this.dictionary && pages.some((page) => page.usesDictionary) ? [this.dictionary] : [];
    return {
      leafIndex: this.leaf.index,
      codec: this.column.codec,
      bytes: [...dictionary, ...pages.map((page) => page.bytes)],
      firstRow: pages[0].firstRow,
      numRows: pages[pages.length - 1].endRow - pages[0].firstRow,
      numEntries: pages.reduce((sum, page) => sum + page.numEntries, 0),
      place: `${pages[0].offset}+${pages.length}`,
    };
  }

  /** Once all rows are taken, no value may be left. */
  finish(numRows: number): void {
    const isUsedUp = this.rowsSeen === numRows && this.entriesSeen === Number(this.column.num_values);
    check(isUsedUp, `column ${this.leaf.path[0]} has the wrong number of rows`);
  }

  private async advance(): Promise<boolean> {
    while (this.offset < this.end - 1) {
      const { offset } = this;
      const { header, headerSize } = await this.readHeader();
      const length = headerSize + header.compressed_page_size;
      this.offset += length;
      check(this.offset <= this.end, "a page ends after its column");
      const bytes = await this.reader.portable(offset, length);
      if (header.type === "DICTIONARY_PAGE") this.dictionary = bytes;
      const details = header.data_page_header_v2 ?? header.data_page_header;
      if (!details) continue;
      const uncompressedSize = header.uncompressed_page_size;
      const { leaf, column } = this;
      const numEntries = details.num_values;
      this.entriesSeen += numEntries;
      check(this.entriesSeen <= column.num_values, "a column and its pages differ in their number of values");
      if (numEntries === 0) continue;
      let firstRow = this.rowsSeen;
      this.mayGoOn = leaf.maxRepetition > 0 && !header.data_page_header_v2;
      if (this.mayGoOn) {
        const body = await this.reader.read(offset + headerSize, header.compressed_page_size);
        const [runs] = sectionsOf(header, body, leaf, await decompressorOf(column.codec));
        const levels = new Uint8Array(numEntries);
        readLevels(runs, leaf.maxRepetition, levels);
        if (levels[0] > 0) firstRow--;
        for (let index = 0; index < levels.length; index++) if (levels[index] === 0) this.rowsSeen++;
      } else this.rowsSeen += header.data_page_header_v2?.num_rows ?? details.num_values;
      const usesDictionary = details.encoding.endsWith("_DICTIONARY");
      this.pages.push({ bytes, offset, firstRow, endRow: this.rowsSeen, numEntries, uncompressedSize, usesDictionary });
      return true;
    }
    return false;
  }

  /** A header does not state its size, and its statistics may hold whole texts. */
  private async readHeader(): Promise<ReturnType<typeof readPageHeader>> {
    for (let length = HEADER_GUESS_IN_BYTES; ; length *= 16) {
      const isAll = length >= this.end - this.offset;
      const bytes = await this.reader.read(this.offset, Math.min(length, this.end - this.offset));
      try {
        return readPageHeader(bytes);
      } catch (error) {
        if (isAll || !(error instanceof RangeError)) throw error;
      }
    }
  }
}
