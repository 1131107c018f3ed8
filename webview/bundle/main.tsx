import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { BundleReport } from "../../src/contracts/bundle";
import {
  type BundleAction,
  type BundleEvent,
  type BundleRequests,
  FORMAT_LABELS,
} from "../../src/contracts/bundle-view";
import { Button, connect, Empty, formatBytes, IconButton, Loading, mount, Page, useReply } from "../ui";
import "./bundle.css";
import { Entries, Facts, Metadata, Problems, Signatures } from "./contents";
import { Training } from "./training";

const host = connect<BundleRequests, BundleEvent>();
const act = (action: BundleAction) => (): void => host.send(action);

function Actions({ report: { format, entries }, onRefresh }: { report: BundleReport; onRefresh(): void }): VNode {
  const isBundle = format !== "tflite" && entries.length > 0;
  return (
    <>
      {isBundle && (
        <>
          <Button icon="export" onClick={act("extract")}>
            Extract…
          </Button>
          <Button icon="edit" onClick={act("rebuild")}>
            Rebuild…
          </Button>
          <Button
            icon="arrow-swap"
            onClick={act("convert")}
          >{`Convert to .${format === "task" ? "litertlm" : "task"}…`}</Button>
        </>
      )}
      {format === "tflite" && (
        <Button icon="package" primary onClick={act("build")}>
          Build Bundle…
        </Button>
      )}
      {format === "unknown" && (
        <Button icon="go-to-file" onClick={act("openAsText")}>
          Open as Text
        </Button>
      )}
      <IconButton icon="refresh" label="Read the file again" onClick={onRefresh} />
    </>
  );
}

function App(): VNode {
  const [file, setFile] = useState<BundleEvent>();
  host.useEvents(setFile);
  const reply = useReply(file, () => host.request("inspect"));
  if (!reply) return <Loading title="Reading the bundle…" />;
  const { name } = reply.key;
  const refresh = (): void => setFile({ name });
  if (!reply.value) {
    return (
      <Empty icon="error" title={`${name} cannot be read`}>
        <p>{reply.failure?.message}</p>
        <Button onClick={refresh}>Try Again</Button>
      </Empty>
    );
  }
  const { report, training } = reply.value;
  const facts = [FORMAT_LABELS[report.format], report.version && `version ${report.version}`, formatBytes(report.size)];
  return (
    <Page title={name} facts={facts} actions={<Actions report={report} onRefresh={refresh} />}>
      <Problems report={report} />
      <Facts report={report} />
      {report.tokenizer && <Training report={report} name={training} onCompare={act("compare")} />}
      <Metadata report={report} />
      <Entries report={report} />
      <Signatures report={report} />
    </Page>
  );
}

mount(<App />);
