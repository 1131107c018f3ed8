// A zip archive is read as a folder.
import type { ByteSource } from "../../io/byte-source";
import { headOf, startsWith } from "../../io/bytes";
import { dataFilesAmong, inOneFormat, isHidden, type Wanted } from "../../io/data-files";
import { filesOfFolder } from "../../io/folder-files";
import { seekable } from "../../io/range-reader";
import { rewindable } from "../../io/rewindable";

const LARGEST_CARD_IN_BYTES = 4 << 20;

export const isZip = (head: Buffer): boolean => startsWith(head, "PK\x03\x04") || startsWith(head, "PK\x05\x06");

/**
 * Puts each archive's files in its place. One that stands alone is known by its content, and has splits and a card.
 * One among other files is known by its name, and gives all its data files. A workbook stays as it is.
 */
export async function withArchivesOpened(sources: ByteSource[], wanted: Wanted): Promise<ByteSource[]> {
  const opened: ByteSource[][] = [];
  for (const given of sources) {
    const source = rewindable(given);
    const mayBeZip = sources.length === 1 || /\.zip$/i.test(source.name);
    opened.push(
      mayBeZip && isZip(await headOf(source.peek(), 4))
        ? await filesOf(source, sources.length === 1, wanted)
        : [source],
    );
  }
  return opened.flat();
}

async function filesOf(source: ByteSource, isAlone: boolean, wanted: Wanted): Promise<ByteSource[]> {
  const { name } = source;
  const archive = await seekable(source);
  const members = await (await import("../../io/zip")).zipMembers(archive);
  // A pipe is used up by now, so its bytes go on from memory.
  if (members.has("[Content_Types].xml")) return [rewindable({ ...archive, stream: source.stream })];
  const visible = [...members.keys()].filter((path) => !isHidden(path));
  // Packing a folder puts its name before every path.
  const top = /^[^/]+\//.exec(visible[0] ?? "")?.[0] ?? "";
  const root = members.has(`${top}README.md`) && visible.every((path) => path.startsWith(top)) ? top : "";
  const paths = visible.map((path) => path.slice(root.length));
  const text = async (path: string): Promise<string | undefined> => {
    const member = members.get(root + path);
    return member && (await headOf(member.stream(), LARGEST_CARD_IN_BYTES)).toString();
  };
  const data = new Set(dataFilesAmong(paths));
  const rest = paths.filter((path) => !data.has(path));
  const chosen = isAlone
    ? await filesOfFolder({ name, paths, text }, wanted)
    : inOneFormat([...data], rest, wanted, name);
  if (chosen.length === 0) {
    const message = "The archive is left out: it holds no data file.";
    wanted.warn?.({ code: "files-left-out", severity: "warning", message, at: { file: name } });
  }
  return chosen.flatMap((path) => members.get(root + path) ?? []);
}
