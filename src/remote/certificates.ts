// The authorities that we trust: Node's own, the system's, and those that the environment names.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import type { NetworkSettings } from "../contracts/network";

/** Where Debian, Fedora and SUSE keep theirs. Node reads the system's store itself only from 22.15 on. */
const LINUX_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
];

/** The PEM texts of a file, or of a folder's files. None where it cannot be read. */
export function certificatesAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory())
      return [readFileSync(path, "latin1")].filter((text) => text.includes("CERTIFICATE-----"));
    const names = readdirSync(path).filter((name) => /\.(pem|crt|\d+)$/.test(name));
    return names.flatMap((name) => certificatesAt(join(path, name)));
  } catch {
    return [];
  }
}

function systemCertificates(): string[] {
  const { getCACertificates } = tls as { getCACertificates?(store: "system"): string[] };
  return getCACertificates?.("system") ?? LINUX_BUNDLES.flatMap(certificatesAt);
}

export function trustedContext({ certificates, trustsSystem }: NetworkSettings): tls.SecureContext {
  const secureContext = tls.createSecureContext();
  const texts = [
    ...certificates.flatMap(({ path }) => certificatesAt(path)),
    ...(trustsSystem ? systemCertificates() : []),
  ];
  // Unlike the `ca` option, this adds to the roots that Node trusts, whichever store those come from.
  for (const text of new Set(texts)) secureContext.context.addCACert(text);
  return secureContext;
}
