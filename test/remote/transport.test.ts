import { request as forward } from "node:http";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { networkVariables } from "../../src/extension/network-settings";
import { requestText } from "../../src/remote/http";
import { proxyFor } from "../../src/remote/proxies";
import { createAuthority } from "../support/authority";
import { chatRows } from "../support/chat";
import { cliJson } from "../support/cli";
import { jsonl, scratchFile, scratchFolder } from "../support/files";
import { callerWith, listen, sendBytes } from "../support/hub";

const [ours, other] = [createAuthority("ours"), createAuthority("other")];
const roots = scratchFile("roots.pem", other.root + ours.root);
const rows = jsonl(chatRows(3));

const networkOf = (variables) => callerWith(variables).environment.network;
const serveRows = (tls) => listen((request, response) => sendBytes(request, response, rows), tls);
const get = (url, variables, retries = 0) =>
  requestText(url, { network: networkOf(variables), retries }).then(
    ({ text }) => text,
    (error) => error.problem ?? error,
  );

function join(client, port, greeting) {
  const upstream = connect(port, "127.0.0.1", () => client.write(greeting));
  for (const socket of [client, upstream]) socket.on("error", () => {});
  client.pipe(upstream).pipe(client);
}

/** Like Squid, it forwards plain requests, and tunnels only to the port of HTTPS, which is `tunnelPort` here. */
async function httpProxy({ tunnelPort, authorization } = {}) {
  const seen = [];
  const proxy = await listen((request, response) => {
    seen.push(request.url);
    if (request.headers["proxy-authorization"] !== authorization) return response.writeHead(407).end();
    forward(request.url, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))).end();
  });
  proxy.on("connect", (request, client) => {
    seen.push(`CONNECT ${request.url}`);
    if (request.headers["proxy-authorization"] !== authorization) return client.end("HTTP/1.1 407 Login\r\n\r\n");
    if (request.url !== `127.0.0.1:${tunnelPort}`) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    join(client, tunnelPort, "HTTP/1.1 200 OK\r\n\r\n");
  });
  return { host: proxy.url.slice("http://".length), seen };
}

test("a job takes its proxy, with no scheme, and its certificates from the environment", async () => {
  const server = await serveRows(ours);
  const { host, seen } = await httpProxy({ tunnelPort: server.address().port });
  const env = { https_proxy: host, no_proxy: "", NODE_EXTRA_CA_CERTS: roots };
  expect((await cliJson(["stats", `${server.url}/rows.jsonl`], { env })).num_instances).toBe(3);
  expect(seen).toContain(`CONNECT 127.0.0.1:${server.address().port}`);
});

test("an http:// request is handed to the proxy whole, with the proxy's login", async () => {
  const { url } = await serveRows();
  const { host, seen } = await httpProxy({ authorization: `Basic ${btoa("me:p@ss")}` });
  expect(await get(`${url}/a`, { http_proxy: `me:p%40ss@${host}` })).toBe(rows);
  expect(seen).toEqual([`${url}/a`]);
});

test("a proxy's refusal names it at the first try, without its password", async () => {
  const [plain, secure] = [await serveRows(), await serveRows(ours)];
  const { host, seen } = await httpProxy({ authorization: `Basic ${btoa("me:right")}` });
  for (const [url, password, cause] of [
    [plain.url, "wrong", "login"],
    [secure.url, "wrong", "login"],
    [secure.url, "right", "does not allow"],
  ]) {
    const problem = await get(url, { ALL_PROXY: `http://me:${password}@${host}` }, 5);
    expect(problem.message).toMatch(new RegExp(`${host} of ALL_PROXY.*${cause}`));
    expect(JSON.stringify(problem)).not.toContain(password);
  }
  expect(seen).toHaveLength(3);
  expect(await get(plain.url, { http_proxy: "gopher://me:secret@127.0.0.1" })).toMatchObject({
    code: "bad-proxy",
    message: "http_proxy is no address of an HTTP or SOCKS proxy.",
  });
});

test("a SOCKS 5 proxy carries both kinds of request", async () => {
  const ports = [];
  const proxy = createServer((client) =>
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", (request) => {
        ports.push(request.readUInt16BE(request.length - 2));
        join(client, ports.at(-1), Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      });
    }),
  );
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void proxy.close());
  const servers = [await serveRows(), await serveRows(ours)];
  const address = `socks5://127.0.0.1:${proxy.address().port}`;
  const variables = { http_proxy: address, https_proxy: address, SSL_CERT_FILE: roots };
  for (const { url } of servers) expect(await get(url, variables)).toBe(rows);
  expect(ports).toEqual(servers.map((server) => server.address().port));
  expect((await get(servers[1].url, { https_proxy: address })).message).toContain("not trusted");
});

test.each([
  ["example.org", "https://example.org", "https://a.example.org", "!https://anexample.org"],
  [".example.org", "!https://example.org", "https://a.example.org"],
  ["other, *.example.org", "!https://example.org", "https://a.example.org"],
  ["example.org:8080", "http://example.org:8080", "!http://example.org"],
  ["http://example.org", "http://example.org", "!https://example.org"],
  ["10.0.0.0/8,::1", "http://10.1.2.3", "!http://11.1.2.3", "http://[::1]:8080"],
  ["other,*", "https://example.org"],
])("NO_PROXY=%s decides which hosts are reached directly", (NO_PROXY, ...urls) => {
  const network = networkOf({ ALL_PROXY: "proxy:1", NO_PROXY });
  for (const url of urls) expect(!!proxyFor(new URL(url.replace("!", "")), network), url).toBe(url.startsWith("!"));
});

test("VS Code's proxy settings stand over the environment, and leave this machine out", () => {
  const routeOf = (url, settings, env = { https_proxy: "old:1", no_proxy: "inner.test" }) => {
    const variables = networkVariables({ get: (name) => settings[name] }, env);
    return proxyFor(new URL(url), networkOf({ ...env, ...variables }))?.url.host;
  };
  const proxy = "http://new:2";
  expect(routeOf("https://a.test", { proxy })).toBe("new:2");
  expect(routeOf("https://a.test", { proxy, proxySupport: "off" })).toBe("old:1");
  expect(routeOf("https://inner.test", { proxy })).toBeUndefined();
  expect(routeOf("https://inner.test", { proxy, noProxy: ["a.test"] })).toBe("new:2");
  expect(routeOf("https://a.test", { proxy, noProxy: ["a.test"] })).toBeUndefined();
  expect(routeOf("http://127.0.0.1:8080", { proxy })).toBeUndefined();
  const settings = { systemCertificates: false, proxyAuthorization: "Basic eDp5" };
  expect(networkOf(networkVariables({ get: (name) => settings[name] }, {}))).toMatchObject({
    trustsSystem: false,
    proxyAuthorization: "Basic eDp5",
  });
});

test.each([
  ["SSL_CERT_FILE", roots],
  ["SSL_CERT_DIR", dirname(scratchFile("1a2b3c4d.0", ours.root))],
  ["REQUESTS_CA_BUNDLE", roots],
])("a server is trusted when %s holds its authority", async (variable, path) => {
  expect(await get((await serveRows(ours)).url, { [variable]: path })).toBe(rows);
});

test.each([
  ["is not set", undefined, /set SSL_CERT_FILE/],
  ["names another authority", scratchFile("other.pem", other.root), /set SSL_CERT_FILE/],
  ["holds no certificate", scratchFolder(), /No PEM certificate .* which SSL_CERT_FILE names/],
])("a server is refused at the first try when SSL_CERT_FILE %s", async (_, SSL_CERT_FILE, fix) => {
  const server = await serveRows(ours);
  let numConnections = 0;
  server.on("connection", () => numConnections++);
  expect(await get(server.url, { SSL_CERT_FILE }, 5)).toMatchObject({ fix: expect.stringMatching(fix) });
  expect(numConnections).toBe(1);
});
