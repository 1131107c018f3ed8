import { withoutSecrets } from "../contracts/errors";
import type { JobEnvironment } from "../contracts/process";
import type { ByteSource } from "../io/byte-source";
import { readFileRange } from "../io/local";
import { cachedDownload } from "./download";
import type { Caller } from "./http";
import { HubRepository } from "./hub";
import { hubPageOf } from "./hub-address";
import { RemoteFile } from "./remote-file";

export function remoteSource(name: string, file: RemoteFile): ByteSource {
  return {
    name,
    sizeInBytes: file.sizeInBytes,
    stream: () => file.bytes(),
    read: (offset, length) => file.read(offset, length),
  };
}

export async function urlSource(
  url: string,
  { hub, cacheFolder }: JobEnvironment,
  caller: Caller,
): Promise<ByteSource> {
  const page = hubPageOf(url, hub.endpoint);
  const isOnHub = page?.isDownload && url.startsWith(`${hub.endpoint}/`);
  const repository = isOnHub ? new HubRepository(page.kind, page.id, hub, caller) : undefined;
  const file = new RemoteFile(url, {
    signal: caller.signal,
    network: caller.environment.network,
    bearer: { origin: hub.endpoint, token: hub.token },
    explain: repository && ((reply) => repository.refusal(reply)),
  });
  await file.probe();
  const source = remoteSource(withoutSecrets(url), file);
  if (file.servesRanges) return source;
  if (file.sizeInBytes === undefined) return { ...source, read: undefined };
  // Each range would cost all bytes before it, so a format that jumps about (Parquet) gets a copy of this version.
  let copy: Promise<string> | undefined;
  const version = encodeURIComponent(`${file.version ?? Math.random()} ${file.sizeInBytes}`);
  return {
    ...source,
    async read(offset, length) {
      if (offset === 0) return file.read(offset, length);
      copy ??= cachedDownload(`${url.replace(/#.*/s, "")}#${version}`, cacheFolder, caller);
      return readFileRange(await copy, offset, length);
    },
  };
}
