import { open } from "node:fs/promises";
import { InputError } from "../../contracts/errors";
import { isSettings, type Settings } from "../../core/tokenizer/config-files";

/** The format's own limit. */
const MAX_HEADER_SIZE = 100e6;

/** Each tensor's shape, by its name. */
export async function safetensorsShapes(file: string): Promise<Map<string, number[]>> {
  const refusal = (message: string, fix = "Download or save it again."): InputError =>
    new InputError({ code: "bad-weights", message, fix, at: { file } });
  const handle = await open(file).catch(() =>
    Promise.reject(refusal("This file of the weights is missing or cannot be read.")),
  );
  try {
    const read = async (start: number, length: number): Promise<Buffer> =>
      (await handle.read(Buffer.alloc(length), 0, length, start)).buffer;
    const [head, { size }] = [await read(0, 32), await handle.stat()];
    if (head.toString().startsWith("version https://git-lfs"))
      throw refusal("This is a Git LFS pointer, not the weights.", "Run git lfs pull in its repository.");
    const length = Number(head.readBigUInt64LE());
    if (length > Math.min(MAX_HEADER_SIZE, size - 8))
      throw refusal("This is no safetensors file, or it is cut off inside its header.");
    const header: unknown = await read(8, length)
      .then((bytes) => JSON.parse(bytes.toString()))
      .catch(() => undefined);
    if (!isSettings(header)) throw refusal("The header of this safetensors file is damaged.");
    const tensors = Object.entries(header).filter(
      (entry): entry is [string, Settings] => isSettings(entry[1]) && Array.isArray(entry[1].shape),
    );
    if (tensors.some(([, { data_offsets }]) => Array.isArray(data_offsets) && 8 + length + data_offsets[1] > size))
      throw refusal("This safetensors file is cut off.");
    return new Map(tensors.map(([name, { shape }]) => [name, shape as number[]]));
  } finally {
    await handle.close();
  }
}
