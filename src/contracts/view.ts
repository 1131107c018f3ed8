// How every view talks to the extension. The view makes requests, and the extension replies and sends events.
import type { Problem } from "./problem";

/** A view's requests, as functions of at most one argument. Every view says `ready` once it listens for events. */
export type Handlers<Requests> = { ready(): unknown } & {
  [Name in keyof Requests]: (
    ...args: ArgumentsOf<Requests[Name]>
  ) => ReplyOf<Requests[Name]> extends void ? unknown : ReplyOf<Requests[Name]> | Promise<ReplyOf<Requests[Name]>>;
};
export type ArgumentsOf<Request> = Request extends (...args: infer Args) => unknown ? Args : never;
export type ReplyOf<Request> = Request extends (...args: never) => infer Value ? Value : never;

/** With an `id` the view waits for the reply and shows a failure itself. Without one, the extension shows it. */
export interface ViewRequest {
  name: string;
  argument?: unknown;
  id?: number;
}

export interface ViewReply {
  type: "reply";
  id: number;
  value?: unknown;
  failure?: string;
  /** Where the failure is bad input. */
  problem?: Problem;
  isCancelled?: boolean;
}
