import type { ComponentChildren, VNode } from "preact";
import { actionOf, actionTitle } from "../../src/contracts/actions";
import type { Action, Problem } from "../../src/contracts/problem";
import { Button } from "./controls";
import { connect, hasHost } from "./host";
import { Notice } from "./layout";

const host = connect<{ takeAction(action: Action): void }, never>();

interface ActionProps {
  action: Action | undefined;
  primary?: boolean;
  /** By default the action is taken on the view's dataset. */
  onAction?(action: Action): void;
}

export function ActionButton({ action, primary, onAction }: ActionProps): VNode | null {
  if (!action || !hasHost) return null;
  return (
    <Button primary={primary} onClick={() => (onAction ? onAction(action) : host.send("takeAction", action))}>
      {actionTitle(action)}
    </Button>
  );
}

interface ProblemProps extends Pick<ActionProps, "onAction"> {
  problem: Problem;
  /** What stands before the message. */
  lead?: string;
  /** Further ways on. */
  children?: ComponentChildren;
}

/** A problem with its cause, its fix and the button of its action. */
export function ProblemNotice({ problem, lead, onAction, children }: ProblemProps): VNode {
  const { severity, at, message, fix } = problem;
  return (
    <Notice severity={severity}>
      {lead} {at.path && <code>{at.path}: </code>}
      {message} {fix}
      <div class="toolbar ways-on">
        <ActionButton action={actionOf(problem)} onAction={onAction} />
        {children}
      </div>
    </Notice>
  );
}
