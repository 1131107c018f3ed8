import type { Finding } from "../../contracts/check";
import { ALL_CODES } from "../../contracts/check-codes";
import { type Origin, rebase } from "../../contracts/problem-log";
import { formatCount } from "../../contracts/wording";
import type { RowFinding } from "./rule";

/** A cause that hits this many rows is reported once. */
const MANY_ROWS = 10;
/** A template's error may quote the row, so causes can be as many as rows. */
const MAX_CAUSES = 1000;

/** The findings of one code and one cause, or of that code with no cause. Plain data, so that it can cross threads. */
export interface FindingGroup {
  count: number;
  first: RowFinding[];
}

/** Counts every finding, and keeps the first few of each code. A limit of 0 lists every row on its own. */
export class FindingLog {
  readonly groups = new Map<string, FindingGroup>();

  constructor(private readonly limitPerCode: number) {}

  /** `count` takes in the unlisted findings that follow this one. */
  add(finding: RowFinding, count = 1): void {
    const { code, severity, fix, cause } = finding;
    const isByCause = cause !== undefined && this.limitPerCode > 0;
    const key = isByCause ? `${code} ${severity} ${cause} ${fix}` : `${code} ${severity}`;
    if (isByCause && this.groups.size >= MAX_CAUSES && !this.groups.has(key)) {
      this.add({ ...finding, cause: undefined }, count);
      return;
    }
    const group = this.groups.get(key) ?? { count: 0, first: [] };
    this.groups.set(key, group);
    group.count += count;
    if (group.first.length < (isByCause ? MANY_ROWS : this.limitPerCode || Infinity)) group.first.push(finding);
  }

  /** Counts a warning that would not be listed, so that the caller need not word it. */
  countIfFull(code: Finding["code"]): boolean {
    const group = this.groups.get(`${code} warning`);
    if (group?.first.length !== this.limitPerCode) return false;
    group.count++;
    return true;
  }

  /** Adds a chunk's groups. Chunks must come in order. */
  absorb(groups: Iterable<FindingGroup>, origin: Origin): void {
    for (const { count, first } of groups) {
      for (const [index, finding] of first.entries()) {
        const at = finding.at.row === undefined ? finding.at : rebase(finding.at, origin);
        this.add({ ...finding, at }, index === first.length - 1 ? count - index : 1);
      }
    }
  }

  /** In the order of the rows. */
  list(): Finding[] {
    const all = [...this.groups.values()].flatMap(({ count, first }): Finding[] => {
      const [{ cause, paths: _, ...finding }] = first;
      if (cause === undefined || count < MANY_ROWS || this.limitPerCode === 0)
        return first.map(({ cause: _, ...rest }) => rest);
      return [{ ...finding, message: `In ${formatCount(count, "row")}, from this one on: ${cause}`, num_rows: count }];
    });
    const listed: Record<string, number> = {};
    return all.sort(byRowAndRank).filter(({ code, num_rows }) => {
      listed[code] = (listed[code] ?? 0) + 1;
      return num_rows !== undefined || listed[code] <= (this.limitPerCode || Infinity);
    });
  }
}

function byRowAndRank(a: Finding, b: Finding): number {
  return (a.at.row ?? 0) - (b.at.row ?? 0) || ALL_CODES.indexOf(a.code) - ALL_CODES.indexOf(b.code);
}
