import { InputError } from "../contracts/errors";

const DISK_FULL = ["The disk is full.", "Free some space, or write to another disk."];
const NOT_PERMITTED = ["Permission is denied.", "Check the permissions, or choose another path."];
const CAUSES: Record<string, string[]> = {
  ENOSPC: DISK_FULL,
  EDQUOT: ["The disk quota is used up.", DISK_FULL[1]],
  EFBIG: ["The file would be larger than this disk or process allows.", "Write to another disk."],
  EROFS: ["The disk is read-only.", "Choose another folder."],
  EACCES: NOT_PERMITTED,
  EPERM: NOT_PERMITTED,
  ENOENT: ["There is no such file or folder.", "Check the path, and that nothing moved it while the job ran."],
  ENOTDIR: ["A part of the path is a file, not a folder.", "Check the path."],
  EISDIR: ["This is a folder, where a file is needed.", "Name a file."],
  ENAMETOOLONG: ["The path is too long.", "Choose a shorter one."],
  ELOOP: ["Symbolic links in the path form a loop.", "Check the path."],
  EMFILE: ["Too many files are open.", "Raise the limit on open files, or use fewer workers."],
  EBUSY: ["Another program holds the file.", "Close it there and try again."],
  EIO: ["The disk reported an error.", "Check the disk or the network mount."],
  ESTALE: ["The network mount lost the file.", "Try again."],
};

export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

/** For a flush, which some mounts cannot do and need not. */
export function unlessUnsupported(error: unknown): void {
  if (!/^(EINVAL|ENOTSUP|ENOSYS)$/.test(errorCode(error) ?? "")) throw error;
}

/** The error as bad input, if it is that or a fault of the file system that the user can mend. */
export function asInputError(error: unknown, file?: string): InputError | undefined {
  if (error instanceof InputError) return error;
  const cause = CAUSES[errorCode(error) ?? ""];
  if (!cause) return undefined;
  const at = { file: file ?? (error as NodeJS.ErrnoException).path ?? "" };
  return new InputError({ code: "file-system", message: cause[0], fix: cause[1], at });
}
