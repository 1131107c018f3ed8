// A part is a file of frames: a head, each chunk's result, each thread's final one, and a tail that proves it whole.
import { InputError } from "../../contracts/errors";
import { DamagedFrameError, FrameReader } from "../../io/frames";
import type { LooseOutcome } from "../pool";
import type { Seams } from "./share";

export const PART_FORMAT_VERSION = 1;

export interface PartHead {
  type: "tokenloom-part";
  format_version: number;
  job: string;
  /** The job's own `partVersion`. */
  jobVersion: number;
  index: number;
  count: number;
  /** Digests of what all parts of one run share, by their names for people. */
  identity: Record<"data" | "tokenizer or template" | "options", string>;
  /** Digests of which local files were read and of when they last changed. Copies on two machines differ in both. */
  files: {
    place: string;
    times: string;
    /** Of the times that the system itself keeps, which an edit cannot set back. */
    changes?: string;
  };
  options: Record<string, unknown>;
  plan: unknown;
}

export interface PartTail {
  type: "tail";
  numRows: number;
  seams: Seams;
}

export type PartFrame =
  PartHead | { type: "chunk"; outcome: LooseOutcome<unknown> } | { type: "final"; final: unknown } | PartTail;

export async function readPartHead(path: string): Promise<PartHead> {
  for await (const frame of readPart(path)) return frame as PartHead;
  throw unreadable(path, "it is empty");
}

/** Every frame, the head first. It throws when the file is no part, is damaged or ends before its tail. */
export async function* readPart(path: string): AsyncGenerator<PartFrame> {
  const reader = await FrameReader.open(path);
  let last: PartFrame | undefined;
  try {
    for await (const { value } of reader.all()) {
      if (!last) checkHead(value as PartHead, path);
      last = value as PartFrame;
      yield last;
    }
    if (last?.type !== "tail") throw unreadable(path, "it is cut off");
  } catch (error) {
    if (!(error instanceof DamagedFrameError)) throw error;
    throw unreadable(path, last ? error.message : "it does not start as a part does");
  } finally {
    await reader.close();
  }
}

function checkHead(head: PartHead, path: string): void {
  if (head?.type !== "tokenloom-part") throw unreadable(path, "it does not start as a part does");
  if (head.format_version > PART_FORMAT_VERSION) throw tooNew(path);
}

export function tooNew(file: string): InputError {
  const message = "A later version of Tokenloom wrote this part.";
  return new InputError({ code: "newer-format", message, fix: "Update Tokenloom.", at: { file } });
}

function unreadable(file: string, cause: string): InputError {
  return new InputError({
    code: "bad-part",
    message: `This is no whole part: ${cause}.`,
    fix: "Write it again with --shard and --force.",
    at: { file },
  });
}
