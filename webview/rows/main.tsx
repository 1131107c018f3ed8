import type { VNode } from "preact";
import { actionOf, choose } from "../../src/contracts/actions";
import type { Problem } from "../../src/contracts/problem";
import type { RowsStatus } from "../../src/contracts/rows-view";
import { SHAPE_LABELS } from "../../src/contracts/shapes";
import {
  ActionButton,
  Button,
  Empty,
  formatBytes,
  formatCount,
  formatNumber,
  IconButton,
  Link,
  Loading,
  mount,
  Notice,
  Page,
  ProblemNotice,
} from "../ui";
import { type Browser, host, useBrowser } from "./browser";
import { Controls } from "./controls";
import { Detail } from "./detail";
import { RowList } from "./list";
import "./rows.css";

const FORMAT_LABELS: Record<string, string> = {
  jsonl: "JSONL",
  json: "JSON",
  parquet: "Parquet",
  arrow: "Arrow",
  csv: "CSV",
  text: "Plain text",
};

function countText({ numRows, isCountFinal, isSettled, isLocal, indexedInBytes, sizeInBytes }: RowsStatus): string {
  if (isCountFinal) return formatCount(numRows, "row");
  if (isSettled) return `${formatCount(numRows, "row")} before the fault`;
  const share = isLocal && sizeInBytes ? `, ${Math.floor((indexedInBytes / sizeInBytes) * 100)}% indexed` : "";
  return `${formatCount(numRows, "row")} so far${share}`;
}

const lineOf = ({ at }: Problem): string | undefined => (at.line ? `Line ${formatNumber(at.line)}:` : undefined);
const chooseTokenizer = (): void => host.send("chooseTokenizer");

function Notices({
  browser: { failure, uncounted, reload, opened },
  status,
}: {
  browser: Browser;
  status: RowsStatus;
}): VNode {
  return (
    <>
      {status.isStale && (
        <Notice severity="warning">
          The data has changed since it was opened. <Link onClick={reload}>Reload</Link>
        </Notice>
      )}
      {failure && (
        <ProblemNotice problem={failure}>
          <Button onClick={reload}>Reload</Button>
        </ProblemNotice>
      )}
      {[...(status.failure ? [status.failure] : []), ...status.warnings.slice(0, 3)].map((problem, index) => (
        <ProblemNotice key={index} problem={problem} lead={lineOf(problem)} />
      ))}
      {uncounted && (
        <ProblemNotice
          problem={{ action: choose("tokenizer"), ...uncounted, severity: "warning" }}
          lead="Tokens are not counted."
        />
      )}
      {opened.model.isBuiltIn && status.shape && status.shape !== "tokenized" && (
        <Notice severity="info">
          These counts are the built-in tokenizer's, and your model's will differ.{" "}
          <Link onClick={chooseTokenizer}>Choose its tokenizer</Link>
        </Notice>
      )}
      {!status.shape && status.numRows > 0 && (
        <Notice severity="info">
          These rows have no known shape. <Link onClick={() => host.send("mapColumns")}>Map the columns</Link> to read
          them as turns and to sort them by length.
        </Notice>
      )}
    </>
  );
}

function Rows({ browser }: { browser: Browser }): VNode {
  const { list, count, pending, detail } = browser;
  if (!list) return <Loading title={pending?.text ?? "Reading the first rows"} />;
  if (count > 0) {
    return (
      <div class="panes">
        <RowList browser={browser} list={list} />
        {detail ? <Detail detail={detail} browser={browser} search={list.query.search} /> : <div class="detail" />}
      </div>
    );
  }
  if (!list.selection) return <Empty icon="table" title="There are no rows" />;
  return (
    <Empty icon="search" title="No row matches">
      <Button onClick={browser.showAll}>Show All Rows</Button>
    </Empty>
  );
}

function App(): VNode {
  const browser = useBrowser();
  if (!browser?.status) {
    return (
      <Page title={browser?.opened.title ?? "Rows"} fill>
        {browser?.failure ? (
          <Empty icon="error" title="The rows cannot be read">
            <p>{browser.failure.message}</p>
            <ActionButton primary action={actionOf(browser.failure)} />
            <Button onClick={browser.reload}>Try Again</Button>
          </Empty>
        ) : (
          <Loading title="Reading the first rows" />
        )}
      </Page>
    );
  }
  const { opened, status, reload } = browser;
  const facts = [
    countText(status),
    status.shape && SHAPE_LABELS[status.shape],
    FORMAT_LABELS[status.format] + (status.numFiles > 1 ? `, ${formatCount(status.numFiles, "file")}` : ""),
    status.sizeInBytes !== undefined && formatBytes(status.sizeInBytes),
    status.tokenizer && (
      <Link key="tokenizer" title="Choose another tokenizer" onClick={chooseTokenizer}>
        {opened.model.label}
      </Link>
    ),
  ];
  const actions = (
    <>
      <IconButton icon="graph" label="Compute Token Statistics" onClick={() => host.send("statistics")} />
      <IconButton icon="refresh" label="Reload" onClick={reload} />
    </>
  );
  return (
    <Page title={opened.title} facts={facts} actions={actions} fill>
      <Notices browser={browser} status={status} />
      <Controls browser={browser} canMeasure={status.shape !== undefined} />
      <Rows browser={browser} />
    </Page>
  );
}

mount(<App />);
