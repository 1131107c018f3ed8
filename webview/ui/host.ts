import { type ComponentChild, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { fromStore, type Stored, toStore } from "../../src/contracts/stored";
import type { ViewFault } from "../../src/contracts/view";

// An exported page runs in a plain browser, where there is no host.
const api = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;

export interface Host<ToView, FromView, State> {
  post(message: FromView): void;
  /** A hook. Post your `ready` message from an effect after it, and the answer cannot be missed. */
  useMessages(listener: (message: ToView) => void): void;
  /** What was saved before the view was hidden or the window reloaded. The panel's serializer gets it too. */
  savedState(): State | undefined;
  saveState(state: State): void;
}

export function connect<ToView, FromView, State = never>(): Host<ToView, FromView, State> {
  return {
    post: (message) => api?.postMessage(message),
    useMessages(listener) {
      const latest = useRef(listener);
      latest.current = listener;
      useEffect(() => {
        const receive = (event: MessageEvent<ToView>): void => latest.current(event.data);
        window.addEventListener("message", receive);
        return () => window.removeEventListener("message", receive);
      }, []);
    },
    savedState: () => fromStore(api?.getState() as Stored<State> | undefined),
    saveState: (state) => void api?.setState(toStore(state)),
  };
}

/** Shows the view, and sends its faults to the extension's log, where someone will see them. */
export function mount(view: ComponentChild): void {
  const report = (message: string): void => api?.postMessage({ type: "view-fault", message } satisfies ViewFault);
  window.addEventListener("error", ({ error }) => error && report(error.stack ?? String(error)));
  window.addEventListener("unhandledrejection", ({ reason }) => report(reason?.stack ?? String(reason)));
  window.addEventListener("securitypolicyviolation", (event) =>
    report(`The content security policy blocked ${event.blockedURI} (${event.violatedDirective}).`),
  );
  render(view, document.body.appendChild(Object.assign(document.createElement("div"), { id: "root" })));
}
