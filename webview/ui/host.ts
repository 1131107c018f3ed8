import { type ComponentChild, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { CancelledError, InputError, messageOf } from "../../src/contracts/errors";
import type { Problem } from "../../src/contracts/problem";
import { fromStore, type Stored, toStore } from "../../src/contracts/stored";
import type { ArgumentsOf, ReplyOf, ViewReply, ViewRequest } from "../../src/contracts/view";

// An exported page runs in a plain browser, where there is no host.
const api = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;

export const hasHost = api !== undefined;

const post = (request: ViewRequest): void => api?.postMessage(request);
const waiting = new Map<number, (reply: ViewReply) => void>();
let numRequests = 0;

export type Send<Requests> = <Name extends keyof Requests & string>(
  name: Name,
  ...args: ArgumentsOf<Requests[Name]>
) => void;

export interface Host<Requests, Event, State> {
  /** Asks for something to be done. The extension reports a failure. */
  send: Send<Requests>;
  /** Asks for a value. It rejects with a message for the user, or with `CancelledError`. */
  request<Name extends keyof Requests & string>(
    name: Name,
    ...args: ArgumentsOf<Requests[Name]>
  ): Promise<ReplyOf<Requests[Name]>>;
  /** A hook, for one component of the view. It tells the extension that the view is ready. */
  useEvents(listener: (event: Event) => void): void;
  /** What was saved before the view was hidden or the window reloaded. The panel's serializer gets it too. */
  savedState(): State | undefined;
  saveState(state: State): void;
}

export function connect<Requests, Event, State = never>(): Host<Requests, Event, State> {
  return {
    send: (name, ...[argument]) => post({ name, argument }),
    request: (name, ...[argument]) =>
      new Promise((resolve, reject) => {
        const id = numRequests++;
        waiting.set(id, ({ value, failure, problem, isCancelled }) => {
          waiting.delete(id);
          if (failure === undefined) resolve(value as never);
          else if (isCancelled) reject(new CancelledError());
          else reject(problem ? new InputError({ ...problem, message: failure, fix: undefined }) : new Error(failure));
        });
        post({ name, argument, id });
      }),
    useEvents(listener) {
      const latest = useRef(listener);
      latest.current = listener;
      useEffect(() => {
        window.addEventListener("message", ({ data }) =>
          data.type === "reply" ? waiting.get(data.id)?.(data) : latest.current(data),
        );
        post({ name: "ready" });
      }, []);
    },
    savedState: () => fromStore(api?.getState() as Stored<State> | undefined),
    saveState: (state) => void api?.setState(toStore(state)),
  };
}

export interface Reply<Key, Value> {
  key: Key;
  value?: Value;
  failure?: Problem;
}

/** Any failure of a request, in the form that `ProblemNotice` shows. */
export function problemOf(error: unknown): Problem {
  if (error instanceof InputError) return { ...error.problem, at: { file: "" } };
  return { code: "job-died", severity: "error", message: messageOf(error), at: { file: "" } };
}

/** The last reply, which may be to an earlier key. Of the keys that come during a request, only the last is asked for. */
export function useReply<Key, Value>(
  key: Key | undefined,
  ask: (key: Key) => Promise<Value>,
): Reply<Key, Value> | undefined {
  const [state, setState] = useState<{ reply?: Reply<Key, Value>; isAsking?: boolean }>({});
  useEffect(() => {
    if (key === undefined || state.isAsking || state.reply?.key === key) return;
    state.isAsking = true;
    ask(key).then(
      (value) => setState({ reply: { key, value } }),
      (error) => setState({ reply: { key, failure: problemOf(error) } }),
    );
  }, [key, state]);
  return state.reply;
}

/** Shows the view, and sends its faults to the extension's log, where someone will see them. */
export function mount(view: ComponentChild): void {
  const report = (message: string): void => post({ name: "fault", argument: message });
  window.addEventListener("error", ({ error }) => error && report(error.stack ?? String(error)));
  window.addEventListener("unhandledrejection", ({ reason }) => report(reason?.stack ?? String(reason)));
  window.addEventListener("securitypolicyviolation", (event) =>
    report(`The content security policy blocked ${event.blockedURI} (${event.violatedDirective}).`),
  );
  render(view, document.body.appendChild(Object.assign(document.createElement("div"), { id: "root" })));
}
