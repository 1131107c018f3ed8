import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ModelReport } from "../../src/contracts/check-model";
import {
  countFindings,
  describeComparison,
  describeModel,
  MODEL_KINDS,
  type ModelEvent,
  type ModelRequests,
} from "../../src/contracts/model-view";
import type { Action, Position, Problem } from "../../src/contracts/problem";
import {
  ActionButton,
  Button,
  connect,
  IconButton,
  Link,
  Loading,
  mount,
  NamedValues,
  Notice,
  Page,
  placeText,
  Section,
  useReply,
} from "../ui";
import "./model.css";
import { Prompts } from "./prompts";

const host = connect<ModelRequests & { takeAction(action: Action): void }, ModelEvent, { model: string }>();
const choose = (option?: string) => (): void => host.send("choose", option);
const open = (at: Position): void => host.send("open", at);

function act(action: Action): void {
  if (action.kind === "set-option") host.send("choose", action.option);
  else if (action.kind === "set-secret" && action.secret === "api-key") host.send("askKey");
  else host.send("takeAction", action);
}

function Finding({ problem: { severity, message, fix, action, at } }: { problem: Problem }): VNode {
  const isText = at.line !== undefined || at.row !== undefined || /\.(json|jinja)$/.test(at.file);
  return (
    <Notice severity={severity}>
      {message} {isText && <Link onClick={() => open(at)}>{placeText(at)}</Link>}
      {fix && <div class="muted">{fix}</div>}
      {action && (
        <div class="toolbar ways-on">
          <ActionButton action={action} onAction={act} />
        </div>
      )}
    </Notice>
  );
}

function Report({ report }: { report: ModelReport }): VNode {
  const { problems, comparisons, template, kind } = report;
  const note =
    comparisons.length > 0 || report.trained_as
      ? describeComparison(report)
      : "Say what the model was trained with, to see whether it gets the same tokens now.";
  return (
    <>
      <div class="findings">
        {problems.length === 0 && <Notice severity="pass">No problem was found. {describeComparison(report)}</Notice>}
        {problems.map((problem, index) => (
          <Finding key={index} problem={problem} />
        ))}
      </div>
      <Section
        title="Against training"
        note={note}
        actions={
          <>
            <Button icon="diff" primary={!report.trained_as} onClick={choose("trainedAs")}>
              Compare with Training…
            </Button>
            {(report.trained_as || report.server) && (
              <Button icon="table" onClick={choose("data")}>
                Use Your Rows…
              </Button>
            )}
            {kind !== "bundle" && (
              <Button icon="server" onClick={choose("server")}>
                Ask a Server…
              </Button>
            )}
          </>
        }
      >
        {comparisons.length > 0 && <Prompts comparisons={comparisons} onOpen={open} />}
      </Section>
      <Section title="Tokenizer and stop tokens">
        <NamedValues class="model-facts" values={describeModel(report)} />
      </Section>
      {template && (
        <Section title={template.language === "go" ? "Go template" : "Chat template"}>
          <pre class="card mono source">{template.source}</pre>
        </Section>
      )}
    </>
  );
}

function App(): VNode {
  const [event, setEvent] = useState<ModelEvent>();
  host.useEvents((given) => {
    host.saveState({ model: given.model });
    setEvent(given);
  });
  const reply = useReply(event, () => host.request("check"));
  if (!reply) return <Loading title="Checking the model…" />;
  const { key, value: report, failure } = reply;
  const canWrite = report?.kind === "gguf" || report?.kind === "modelfile";
  return (
    <Page
      title={key.name}
      facts={[
        report && MODEL_KINDS[report.kind],
        key !== event ? "checking again…" : report && (countFindings(report) || "no problems"),
      ]}
      actions={
        <>
          {canWrite && (
            <Button icon="new-file" onClick={choose("writeModelfile")}>
              Write Modelfile…
            </Button>
          )}
          <IconButton icon="settings-gear" label="Options" onClick={choose()} />
          <IconButton icon="refresh" label="Check again" onClick={() => setEvent({ ...key })} />
        </>
      }
    >
      {report && <Report report={report} />}
      {failure && (
        <div class="findings">
          <Finding problem={failure} />
          {failure.code !== "bad-gguf" && (
            <div class="toolbar">
              <Button onClick={() => host.send("forget")}>Check the Files Alone</Button>
            </div>
          )}
        </div>
      )}
    </Page>
  );
}

mount(<App />);
