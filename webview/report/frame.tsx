// What the single report and the side-by-side report share.
import type { VNode } from "preact";
import type { Limit, ReportEntry, ReportRequests } from "../../src/contracts/report-view";
import type { ArgumentsOf } from "../../src/contracts/view";
import { Button, Icon, IconButton, Link, Notice, type Send } from "../ui";

export interface ViewProps {
  entries: ReportEntry[];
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

export function Actions({ send, limit, isWorking }: ViewProps): VNode | null {
  if (!send) return null;
  return (
    <>
      <IconButton icon="refresh" label="Compute Again" disabled={isWorking} onClick={() => send("recompute")} />
      <Button icon="export" onClick={() => send("export", limit)}>
        Export…
      </Button>
    </>
  );
}

export function Freshness(props: ViewProps): VNode | null {
  if (props.isWorking) {
    return (
      <p class="muted working" role="status">
        <Icon name="loading" spin /> Counting again. These figures are from the last run.
      </p>
    );
  }
  if (!props.entries.some((entry) => entry.isStale)) return null;
  return (
    <Notice severity="warning">
      The data or its settings have changed since this report was made.{" "}
      {props.send && <Link onClick={sending(props, "recompute")}>Compute again</Link>}
    </Notice>
  );
}
