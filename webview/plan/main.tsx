import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PlanEvent, PlanRequests } from "../../src/contracts/plan-view";
import { planFacts, planHeadline } from "../../src/contracts/plan-wording";
import { Button, connect, Link, Loading, mount, NamedValues, Notice, Page, ProblemNotice } from "../ui";
import "./plan.css";

const host = connect<PlanRequests, PlanEvent>();

function PlanPage(): VNode {
  const [shown, setShown] = useState<PlanEvent>();
  host.useEvents(setShown);
  if (!shown) return <Loading title="Opening the plan" />;
  const { label, plan, warnings, isStale } = shown;
  const unusable = plan.problems.find(({ severity, at }) => severity === "error" && at.row !== undefined);
  const actions = (
    <>
      <Button primary icon="settings" onClick={() => host.send("options")}>
        Change Options…
      </Button>
      <Button icon="bookmark" onClick={() => host.send("saveRecipe")}>
        Save as Recipe
      </Button>
    </>
  );
  return (
    <Page title={`A run on ${label}`} actions={actions}>
      <div class="notices">
        {isStale && (
          <Notice severity="warning">
            The data, the model or a setting has changed since this plan was made.{" "}
            <Link onClick={() => host.send("again")}>Plan again</Link>
          </Notice>
        )}
        {warnings.map((problem) => (
          <ProblemNotice key={problem.message} problem={problem} />
        ))}
        {unusable && (
          <ProblemNotice
            lead={`Row ${unusable.at.row} is the first that cannot be used.`}
            problem={{ ...unusable, severity: "warning", action: { kind: "run-job", job: "check" } }}
          />
        )}
      </div>
      <section class="card plan">
        <h2 aria-live="polite">{planHeadline(plan)}</h2>
        <NamedValues values={planFacts(plan)} />
        {plan.hours === undefined && (
          <p class="muted">
            For hours and cost, <Link onClick={() => host.send("options")}>give your tokens per second and price</Link>.
          </p>
        )}
      </section>
      {plan.estimated_because.length > 0 && (
        <Notice severity="info">This is an estimate. {plan.estimated_because.join(" ")}</Notice>
      )}
    </Page>
  );
}

mount(<PlanPage />);
