/** A view's uncaught error, sent for the log. */
export interface ViewFault {
  type: "view-fault";
  message: string;
}
