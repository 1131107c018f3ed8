// Which proxy a request takes. The rules are those of httpx, through which huggingface_hub speaks.
import { BlockList, isIP } from "node:net";
import { unescape as unescaped } from "node:querystring";
import { InputError } from "../contracts/errors";
import type { NetworkSettings } from "../contracts/network";

const PROXY_SCHEMES = /^(https?|socks(4a?|5h?)?):$/;

export interface NamedProxy {
  /** With no login, so that it may be shown. */
  url: URL;
  login?: { user: string; password: string };
  variable: string;
}

export const portOf = (url: URL): number =>
  Number(url.port) || (url.protocol === "https:" ? 443 : url.protocol === "http:" ? 80 : 1080);

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, "");

export function proxyFor(target: URL, { proxies, directHosts }: NetworkSettings): NamedProxy | undefined {
  const named = proxies[target.protocol as keyof typeof proxies];
  if (!named || directHosts.some((entry) => covers(entry.toLowerCase(), target))) return undefined;
  const { variable } = named;
  const address = named.address.includes("://") ? named.address : `http://${named.address}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || !PROXY_SCHEMES.test(url.protocol)) {
    throw new InputError({
      code: "bad-proxy",
      // The value is not quoted, since it may hold a password.
      message: `${variable} is no address of an HTTP or SOCKS proxy.`,
      fix: "Write http://HOST:PORT or socks5://HOST:PORT, with any USER:PASSWORD@ percent-encoded.",
    });
  }
  const login = url.username ? { user: unescaped(url.username), password: unescaped(url.password) } : undefined;
  return { url: new URL(`${url.protocol}//${url.host}`), login, variable };
}

/** Whether an entry of NO_PROXY is the target's host, a domain above it, or a range that holds it. */
function covers(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const host = withoutBrackets(target.hostname);
  const [, scheme, rest] = /^(?:(\w+:)\/\/)?(.*?)\/?$/s.exec(entry) as RegExpExecArray;
  if (scheme && scheme !== "all:" && scheme !== target.protocol) return false;
  const [, named = rest, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(rest) ?? [];
  if (port && Number(port) !== portOf(target)) return false;
  const [name, bits] = named.split("/").map(withoutBrackets);
  if (isIP(name)) return isInRange(host, name, bits);
  const domain = name.replace(/^\*/, "");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function isInRange(host: string, first: string, bits?: string): boolean {
  const [family, allBits] = isIP(first) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (isIP(host) !== isIP(first) || (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= allBits)))
    return false;
  const range = new BlockList();
  range.addSubnet(first, Number(bits ?? allBits), family);
  return range.check(host, family);
}
