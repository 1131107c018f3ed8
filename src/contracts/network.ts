/** How requests leave the machine. A proxy's address may hold a password, so none of this is ever logged. */
export interface NetworkSettings {
  /** The proxy for each kind of address, with the variable that names it. */
  proxies: Partial<Record<"http:" | "https:", { variable: string; address: string }>>;
  /** The value of the `Proxy-Authorization` header, for a proxy whose address holds no login. */
  proxyAuthorization?: string;
  /** The entries of NO_PROXY. */
  directHosts: string[];
  /** PEM files, and folders of them, whose authorities are trusted beside Node's own. */
  certificates: { variable: string; path: string }[];
  trustsSystem: boolean;
}
