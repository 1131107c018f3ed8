// Node's own `fetch` ignores HTTPS_PROXY, and gives up on a slow generation after five minutes whatever we allow.
import { readFileSync } from "node:fs";
import { createSecureContext, type SecureContext } from "node:tls";
import { EnvHttpProxyAgent, type RequestInit, type Response, fetch as undiciFetch } from "undici";

/** The runner passes NODE_EXTRA_CA_CERTS on under this name. As with Node's, a file that cannot be read is ignored. */
function trustedCertificates(): { secureContext?: SecureContext } {
  const path = process.env.TOKENLOOM_EXTRA_CA_CERTS;
  if (!path) return {};
  const secureContext = createSecureContext();
  try {
    // Unlike the `ca` option, this adds to the roots that Node trusts, whichever store those come from.
    secureContext.context.addCACert(readFileSync(path));
  } catch {
    return {};
  }
  return { secureContext };
}

const tls = trustedCertificates();
const dispatcher = new EnvHttpProxyAgent({
  headersTimeout: 0,
  bodyTimeout: 0,
  connect: tls,
  requestTls: tls,
  proxyTls: tls,
});

export function fetch(url: string, init: RequestInit): Promise<Response> {
  return undiciFetch(url, { ...init, dispatcher });
}
