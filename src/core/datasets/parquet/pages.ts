import type { ColumnMetaData, SchemaTree } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { getMaxRepetitionLevel } from "hyparquet/src/schema.js";
import type { PortableBytes } from "../../../io/bytes";
import type { RangeReader } from "../../../io/range-reader";
import { compressors, type LeafPages, readerOf } from "./read";

interface Page {
  bytes: PortableBytes;
  offset: number;
  /** The rows that it has values of. In the first version of the format, a row may go on from the page before. */
  firstRow: number;
  endRow: number;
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
  private readonly maxRepetition: number;
  private rowsSeen = 0;
  private mayGoOn = false;
  private dictionary?: PortableBytes;
  private pages: Page[] = [];

  constructor(
    private readonly reader: RangeReader,
    readonly column: ColumnMetaData,
    schemaPath: SchemaTree[],
  ) {
    ({ start: this.offset, end: this.end } = spanOf(column));
    this.maxRepetition = getMaxRepetitionLevel(schemaPath);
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
    if (this.rowsSeen < endRow) throw new Error(`column ${this.column.path_in_schema.join(".")} has too few rows`);
    this.pages = this.pages.filter((page) => page.endRow > startRow);
    const pages = this.pages.filter((page) => page.firstRow < endRow);
    const dictionary = this.dictionary && pages.some((page) => page.usesDictionary) ? [this.dictionary] : [];
    return {
      path: this.column.path_in_schema,
      codec: this.column.codec,
      bytes: [...dictionary, ...pages.map((page) => page.bytes)],
      firstRow: pages[0].firstRow,
      place: `${pages[0].offset}+${pages.length}`,
    };
  }

  private async advance(): Promise<boolean> {
    while (this.offset < this.end) {
      const { offset } = this;
      const { header, headerSize } = await this.readHeader();
      if (!(header.compressed_page_size >= 0)) throw new Error("a page has no size");
      const length = headerSize + header.compressed_page_size;
      this.offset += length;
      const bytes = await this.reader.portable(offset, length);
      if (header.type === "DICTIONARY_PAGE") this.dictionary = bytes;
      const details = header.data_page_header_v2 ?? header.data_page_header;
      if (!details) continue;
      const uncompressedSize = header.uncompressed_page_size;
      let firstRow = this.rowsSeen;
      this.mayGoOn = this.maxRepetition > 0 && !header.data_page_header_v2;
      if (this.mayGoOn) {
        const body = await this.reader.read(offset + headerSize, header.compressed_page_size);
        const levels = new Uint8Array(details.num_values);
        const page = decompressPage(body, uncompressedSize, this.column.codec, compressors);
        readRleBitPackedHybrid(readerOf(page), 32 - Math.clz32(this.maxRepetition), levels);
        if (levels[0] > 0) firstRow--;
        for (let index = 0; index < levels.length; index++) if (levels[index] === 0) this.rowsSeen++;
      } else this.rowsSeen += header.data_page_header_v2?.num_rows ?? details.num_values;
      const usesDictionary = details.encoding.endsWith("_DICTIONARY");
      this.pages.push({ bytes, offset, firstRow, endRow: this.rowsSeen, uncompressedSize, usesDictionary });
      return true;
    }
    return false;
  }

  /** A header does not state its size, and its statistics may hold whole texts. */
  private async readHeader(): Promise<{ header: ReturnType<typeof parquetHeader>; headerSize: number }> {
    for (let length = HEADER_GUESS_IN_BYTES; ; length *= 16) {
      const isAll = length >= this.end - this.offset;
      const bytes = new Uint8Array(await this.reader.read(this.offset, Math.min(length, this.end - this.offset)));
      const reader = readerOf(bytes);
      try {
        const header = parquetHeader(reader);
        if (reader.offset < bytes.length || isAll) return { header, headerSize: reader.offset };
      } catch (error) {
        if (isAll || !(error instanceof RangeError)) throw error;
      }
    }
  }
}
