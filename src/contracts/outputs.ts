// What a job says of its outputs before it works.

export interface FolderContents {
  /** The job whose earlier run may be replaced, as its manifest names it. */
  job: string;
  /** Every file that the job may write, with forward slashes. They are moved into place in this order. */
  files: string[];
  /** Names that a loader reads together with the output. One that the user has there stays, with a warning. */
  loadedWith?: string[];
  /** The folder is meant to hold other things too, the data among them. */
  isShared?: boolean;
  /** Files there that already hold the bytes that the job will write, so that replacing them loses nothing. */
  identical?: string[];
}

export interface Output {
  path: string;
  /** Without it, the output is one file. */
  folder?: FolderContents;
  /** The option that names this output is itself the consent to replace it. */
  force?: boolean;
}

export interface Declaration {
  outputs: Output[];
  /** Consent to replace whatever the rule allows. */
  force: boolean;
  /** The files that the job reads. */
  inputs: string[];
  /** The job's DATA. An output inside that folder or glob would be read with it the next time. */
  data?: string;
}

/** What the CLI sends to the process that started it with `ASK_PARENT` set. The answer is a boolean. */
export interface ReplaceQuestion {
  replace: string[];
}
export const ASK_PARENT = "TOKENLOOM_ASK_PARENT";
/** What a parent sends to the CLI in place of a signal. */
export const CANCEL = "cancel";
