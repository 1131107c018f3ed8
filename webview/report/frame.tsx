// What the single report and the side-by-side report share.
import type { VNode } from "preact";
import { choose } from "../../src/contracts/actions";
import type { Action, Problem } from "../../src/contracts/problem";
import type { Limit, ReportEntry, ReportFailure, ReportRequests } from "../../src/contracts/report-view";
import type { ArgumentsOf } from "../../src/contracts/view";
import { Button, formatCount, Icon, IconButton, Link, Notice, ProblemNotice, type Send } from "../ui";

export interface ViewProps {
  entries: ReportEntry[];
  failures?: ReportFailure[];
  limit: Limit;
  onLimit(limit: Limit): void;
  isWorking?: boolean;
  /** An exported page has no host, and shows no actions. */
  send?: Send<ReportRequests>;
}

/** A click handler that sends the request, where there is a host to take it. */
export const sending = <Name extends keyof ReportRequests>(
  { send }: Pick<ViewProps, "send">,
  name: Name,
  ...args: ArgumentsOf<ReportRequests[Name]>
): (() => void) | undefined => send && (() => send(name, ...args));

export const remedying =
  ({ send }: Pick<ViewProps, "send">, index: number) =>
  (action: Action): void =>
    send?.("remedy", { index, action });

/** What holds for a whole dataset, and qualifies all its figures. */
function warningsOf({ report, warnings = [] }: ReportEntry): Problem[] {
  const all = [...warnings, ...report.problems.filter(({ at }) => at.row === undefined)];
  const add = (code: Problem["code"], severity: Problem["severity"], message: string, action?: Action): void =>
    void all.push({ code, severity, message, action, at: { file: "" } });
  if (report.where !== undefined) {
    const message = `Only the rows where ${report.where} are counted, and ${formatCount(report.num_filtered ?? 0, "row")} ${report.num_filtered === 1 ? "is" : "are"} not.`;
    add("rows-dropped", "info", message);
  }
  if (report.length_basis === "content" && !all.some(({ code }) => code === "no-template")) {
    const message = "No chat template is applied, so these lengths count the contents alone. The model will see more.";
    add("no-template", "warning", message, choose("template"));
  }
  if (report.tokenizer.built_in && report.shape !== "tokenized") {
    const message = "These counts are the built-in tokenizer's, and your model's will differ.";
    add("built-in-tokenizer", "info", message, choose("tokenizer"));
  }
  return all;
}

export function Warnings(props: ViewProps): VNode {
  const { entries, failures = [] } = props;
  const all = entries.flatMap((entry, index) => warningsOf(entry).map((problem) => ({ problem, index })));
  const distinct = all.filter(
    ({ problem }, place) => all.findIndex((other) => other.problem.message === problem.message) === place,
  );
  const leadOf = ({ message }: Problem): string | undefined => {
    const labels = all.flatMap(({ problem, index }) => (problem.message === message ? entries[index].label : []));
    return labels.length < entries.length ? `${labels.join(", ")}:` : undefined;
  };
  return (
    <>
      {failures.map(({ label, problem }, place) => (
        <ProblemNotice
          key={label}
          problem={problem}
          lead={`${label} is left out.`}
          onAction={remedying(props, entries.length + place)}
        />
      ))}
      {distinct.map(({ problem, index }) => (
        <ProblemNotice
          key={problem.message}
          problem={problem}
          lead={leadOf(problem)}
          onAction={remedying(props, index)}
        />
      ))}
    </>
  );
}

export function Actions({ send, limit, isWorking, entries }: ViewProps): VNode | null {
  if (!send) return null;
  return (
    <>
      <IconButton icon="refresh" label="Compute Again" disabled={isWorking} onClick={() => send("recompute")} />
      {entries.length === 1 && (
        <IconButton icon="filter" label="Filter, Group and Other Options…" onClick={() => send("options")} />
      )}
      <Button icon="export" onClick={() => send("export", limit)}>
        Export…
      </Button>
    </>
  );
}

export function Freshness(props: ViewProps): VNode | null {
  if (props.isWorking) {
    const partial = props.entries.find(({ isPartial }) => isPartial)?.report;
    return (
      <p class="muted working" role="status">
        <Icon name="loading" spin />{" "}
        {partial
          ? `Still counting. These figures are partial: they are of the first ${formatCount(partial.num_instances, "row")}.`
          : "Counting again. These figures are from the last run."}
      </p>
    );
  }
  if (!props.entries.some((entry) => entry.isStale)) return null;
  return (
    <Notice severity="warning">
      The data, the model or a setting has changed since this report was made.{" "}
      {props.send && <Link onClick={sending(props, "recompute")}>Compute again</Link>}
    </Notice>
  );
}
