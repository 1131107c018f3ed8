// What the single report and the side-by-side report share.
import type { VNode } from "preact";
import type { FromReport, Limit, ReportEntry } from "../../src/contracts/report-view";
import { Button, Icon, IconButton, Link, Notice } from "../ui";

export interface ViewProps {
  entries: ReportEntry[];
  limit: Limit;
  onLimit(limit: Limit): void;
  isWorking?: boolean;
  /** An exported page has no host, and shows no actions. */
  post?(message: FromReport): void;
}

/** A click handler that sends the message, where there is a host to take it. */
export const sending = ({ post }: Pick<ViewProps, "post">, message: FromReport): (() => void) | undefined =>
  post && (() => post(message));

export function Actions({ post, limit, isWorking }: ViewProps): VNode | null {
  if (!post) return null;
  return (
    <>
      <IconButton
        icon="refresh"
        label="Compute Again"
        disabled={isWorking}
        onClick={() => post({ type: "recompute" })}
      />
      <Button icon="export" onClick={() => post({ type: "export", limit })}>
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
      {props.post && <Link onClick={sending(props, { type: "recompute" })}>Compute again</Link>}
    </Notice>
  );
}
