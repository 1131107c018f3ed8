// Node's own `fetch` ignores proxies, and gives up on a slow generation after five minutes whatever we allow.

import type { SecureContext } from "node:tls";
import { SocksClient } from "socks";
import {
  Agent,
  buildConnector,
  type Dispatcher,
  Pool,
  ProxyAgent,
  type RequestInit,
  type Response,
  fetch as undiciFetch,
} from "undici";
import type { NetworkSettings } from "../contracts/network";
import { trustedContext } from "./certificates";
import { type NamedProxy, portOf, withoutBrackets } from "./proxies";

const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

/** One for each route, so that connections are used again. */
const dispatchers = new Map<string, Dispatcher>();

export function fetch(url: string, init: RequestInit, network: NetworkSettings, proxy?: NamedProxy): Promise<Response> {
  const usesTls = url.startsWith("https:") || proxy?.url.protocol === "https:";
  const key = JSON.stringify([network, proxy, usesTls]);
  const dispatcher =
    dispatchers.get(key) ?? dispatcherOf(proxy, usesTls ? { secureContext: trustedContext(network) } : {}, network);
  dispatchers.set(key, dispatcher);
  return undiciFetch(url, { ...init, dispatcher });
}

type Trust = { secureContext?: SecureContext };

function dispatcherOf(
  proxy: NamedProxy | undefined,
  trust: Trust,
  { proxyAuthorization }: NetworkSettings,
): Dispatcher {
  if (!proxy) return new Agent({ ...NO_TIMEOUTS, connect: trust });
  const { url, login } = proxy;
  if (url.protocol.startsWith("socks")) return new Agent({ ...NO_TIMEOUTS, connect: socksConnector(proxy, trust) });
  return new ProxyAgent({
    ...NO_TIMEOUTS,
    uri: url.href,
    token: login ? `Basic ${Buffer.from(`${login.user}:${login.password}`).toString("base64")}` : proxyAuthorization,
    // Most proxies tunnel to port 443 alone, and want an http:// request handed to them whole.
    proxyTunnel: false,
    // Those requests go through a pool that is given none of the options above.
    factory: (origin, options) => new Pool(origin, { ...options, ...NO_TIMEOUTS }),
    requestTls: trust,
    proxyTls: trust,
  });
}

function socksConnector({ url, login }: NamedProxy, trust: Trust): buildConnector.connector {
  const secure = buildConnector(trust);
  return (target, callback) => {
    const isSecure = target.protocol === "https:";
    SocksClient.createConnection({
      command: "connect",
      destination: { host: withoutBrackets(target.hostname), port: Number(target.port) || (isSecure ? 443 : 80) },
      proxy: {
        type: url.protocol.startsWith("socks4") ? 4 : 5,
        host: withoutBrackets(url.hostname),
        port: portOf(url),
        userId: login?.user,
        password: login?.password,
      },
    })
      .then(({ socket }) => (isSecure ? secure({ ...target, httpSocket: socket }, callback) : callback(null, socket)))
      .catch((error) => callback(error, null));
  };
}
