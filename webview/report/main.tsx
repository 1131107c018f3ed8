import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Limit, ReportEvent, ReportPage, ReportRequests, ReportState } from "../../src/contracts/report-view";
import { Button, connect, Empty, Loading, mount } from "../ui";
import { startingLimit } from "./limits";
import { Mix } from "./mix";
import { Report } from "./report";
import "./report.css";
import "./exported.css";

const host = connect<ReportRequests, ReportEvent, ReportState>();

function InEditor(): VNode {
  const [message, setMessage] = useState<ReportEvent>({ type: "working", title: "Opening the report" });
  const [chosen, setChosen] = useState(host.savedState()?.limit);
  host.useEvents(setMessage);
  useEffect(() => {
    if (message.type === "show") host.saveState({ datasets: message.datasets, limit: chosen });
  }, [message, chosen]);

  if (message.type === "working") return <Loading title={message.title} />;
  if (message.type === "missing") {
    return (
      <Empty icon="graph" title="This report is no longer stored.">
        <Button primary onClick={() => host.send("recompute")}>
          Compute Token Statistics
        </Button>
      </Empty>
    );
  }
  const { entries, failures, isWorking } = message;
  const View = entries.length > 1 ? Mix : Report;
  const limit = chosen ?? startingLimit(entries);
  return (
    <View
      entries={entries}
      failures={failures}
      limit={limit}
      onLimit={setChosen}
      isWorking={isWorking}
      send={host.send}
    />
  );
}

function Exported({ entries, failures, limit: exported }: ReportPage): VNode {
  const [limit, setLimit] = useState<Limit>(exported ?? startingLimit(entries));
  const View = entries.length > 1 ? Mix : Report;
  return <View entries={entries} failures={failures} limit={limit} onLimit={setLimit} />;
}

const page = document.getElementById("report-data")?.textContent;
mount(page ? <Exported {...(JSON.parse(page) as ReportPage)} /> : <InEditor />);
