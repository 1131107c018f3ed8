// VS Code applies its proxy settings only inside the extension host, so jobs get them as variables.

/** VS Code never sends these through a proxy. */
const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

/** `http` is the section of VS Code's settings with that name. A value that is undefined changes nothing. */
export function networkVariables(
  http: { get<Value>(name: string): Value | undefined },
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const certificates = { NODE_USE_SYSTEM_CA: http.get<boolean>("systemCertificates") === false ? "0" : undefined };
  if (http.get<string>("proxySupport") === "off") return certificates;
  const proxy = http.get<string>("proxy")?.trim();
  const listed = http.get<string[]>("noProxy") ?? [];
  const direct = listed.length > 0 ? listed : [env.no_proxy ?? env.NO_PROXY ?? ""];
  const noProxy = [...LOOPBACK, ...direct].filter(Boolean).join(",");
  // Windows has one variable for both spellings, and Node passes on the one in upper case.
  return {
    ...certificates,
    ...(proxy && { http_proxy: proxy, HTTP_PROXY: proxy, https_proxy: proxy, HTTPS_PROXY: proxy }),
    no_proxy: noProxy,
    NO_PROXY: noProxy,
    TOKENLOOM_PROXY_AUTHORIZATION: http.get<string | null>("proxyAuthorization") ?? undefined,
  };
}
