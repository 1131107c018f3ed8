import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { formatNumber, formatShare } from "../../src/contracts/wording";
import { Link } from "./controls";

export interface Column<Row> {
  title: string;
  cell(row: Row, index: number): ComponentChildren;
  /** Aligned to the right, in figures of one width. */
  numeric?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  /** Shows only this many rows until the user asks for the rest. */
  limit?: number;
}

export function Table<Row>({ label, columns, rows, limit = Infinity }: TableProps<Row>): VNode {
  const [expanded, setExpanded] = useState(false);
  const classOf = (column: Column<Row>): string | undefined => (column.numeric ? "numeric" : undefined);
  return (
    <div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a table that scrolls sideways needs the keyboard's focus. */}
      <div class="table-scroll" tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map((column, place) => (
                <th key={place} scope="col" class={classOf(column)}>
                  {column.title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(expanded ? rows : rows.slice(0, limit)).map((row, index) => (
              <tr key={index}>
                {columns.map((column, place) => (
                  <td key={place} class={classOf(column)}>
                    {column.cell(row, index)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > limit && (
        <p class="table-more">
          <Link onClick={() => setExpanded(!expanded)}>
            {expanded ? "Show fewer" : `Show all ${formatNumber(rows.length)}`}
          </Link>
        </p>
      )}
    </div>
  );
}

/** A share from 0 to 1 as a bar, to stand beside the figure that it shows. */
export function Bar({ share }: { share: number }): VNode {
  return (
    <span class="bar" aria-hidden="true">
      <span style={{ width: `${share * 100}%` }} />
    </span>
  );
}

export function ShareBar({ share }: { share: number }): VNode {
  return (
    <span class="share">
      <span class="numeric">{formatShare(share)}</span>
      <Bar share={share} />
    </span>
  );
}
