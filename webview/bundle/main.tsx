import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { BundleReport } from "../../src/contracts/bundle";
import {
  type BundleAction,
  FORMAT_LABELS,
  type FromBundleView,
  type ToBundleView,
} from "../../src/contracts/bundle-view";
import { Button, connect, Empty, formatBytes, IconButton, Loading, mount, Page } from "../ui";
import "./bundle.css";
import { Entries, Facts, Metadata, Problems, Signatures } from "./contents";
import { Training } from "./training";

const host = connect<ToBundleView, FromBundleView>();
const act = (action: BundleAction) => (): void => host.post({ type: "action", action });

function Actions({ report: { format, entries } }: { report: BundleReport }): VNode {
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
        <Button icon="go-to-file" onClick={act("text")}>
          Open as Text
        </Button>
      )}
      <IconButton icon="refresh" label="Read the file again" onClick={act("refresh")} />
    </>
  );
}

function App(): VNode {
  const [state, setState] = useState<ToBundleView>();
  host.useMessages(setState);
  useEffect(() => host.post({ type: "ready" }), []);
  if (!state) return <Loading title="Reading the bundle…" />;
  if (state.type === "failed") {
    return (
      <Empty icon="error" title={`${state.name} cannot be read`}>
        <p>{state.message}</p>
        <Button onClick={act("refresh")}>Try Again</Button>
      </Empty>
    );
  }
  const { name, report, training } = state;
  const facts = [FORMAT_LABELS[report.format], report.version && `version ${report.version}`, formatBytes(report.size)];
  return (
    <Page title={name} facts={facts} actions={<Actions report={report} />}>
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
