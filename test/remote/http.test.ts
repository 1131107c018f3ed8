import { readdirSync, readFileSync, truncateSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { cachedDownload } from "../../src/remote/download";
import { request, requestText } from "../../src/remote/http";
import { RemoteFile } from "../../src/remote/remote-file";
import { scratchFile, scratchFolder } from "../support/files";
import { callerWith, listen, sendBytes } from "../support/hub";

const { network } = callerWith().environment;

test("the wait is the one that the server asks for, and otherwise starts at a second", async () => {
  const waitFor = async (status, headers) => {
    const server = await listen((_, response) => response.writeHead(status, headers).end());
    const stop = new AbortController();
    return new Promise((resolve) => {
      const onRetry = (_, waitInMs) => {
        resolve(waitInMs);
        stop.abort();
      };
      request(server.url, { network, signal: stop.signal, onRetry }).then(
        () => resolve("no retry"),
        () => {},
      );
    });
  };
  expect(await waitFor(429, { ratelimit: '"api";r=0;t=42' })).toBe(42_000);
  expect(await waitFor(503, { "retry-after": "7" })).toBe(7000);
  expect(await waitFor(500, { ratelimit: '"api";r=99;t=42' })).toBe(1000);
  expect(await waitFor(429, { "retry-after": "86400" })).toBe("no retry");
  expect(await waitFor(404)).toBe("no retry");
});

test("a server that keeps failing is asked six times, and one that hangs is given up", async () => {
  let numRequests = 0;
  const failing = await listen((_, response) => numRequests++ + response.writeHead(502, { "retry-after": "0" }).end());
  expect([(await requestText(failing.url, { network })).status, numRequests]).toEqual([502, 6]);
  const hanging = await listen((_, response) => response.write("half"));
  await expect(requestText(hanging.url, { network, timeoutInMs: 200, retries: 0 })).rejects.toThrow(
    "no answer for 0.2 s",
  );
});

test("a file that changes between two ranges is an error, never a mixture", async () => {
  let content = "first version";
  const server = await listen((request, response) => sendBytes(request, response, content));
  const file = new RemoteFile(server.url, { network });
  expect(String(await file.read(0, 5))).toBe("first");
  content = "other version";
  await expect(file.read(5, 5)).rejects.toThrow("changed on the server");
});

test("a download that was stopped goes on from its last byte, and is then served from the cache", async () => {
  const content = "0123456789".repeat(1000);
  const ranges = [];
  const faults = { dropAfter: 4000 };
  const server = await listen(
    (request, response) => ranges.push(request.headers.range) + sendBytes(request, response, content, faults),
  );
  const cache = scratchFolder();
  const stop = new AbortController();
  const progress = ({ done }) => done === 4000 && stop.abort();
  await expect(
    cachedDownload(`${server.url}/f.txt`, cache, callerWith({}, { signal: stop.signal, progress })),
  ).rejects.toThrow();
  expect(readdirSync(join(cache, "downloads"))).toEqual([expect.stringMatching(/\.incomplete$/)]);

  faults.dropAfter = undefined;
  ranges.length = 0;
  const again = () => cachedDownload(`${server.url}/f.txt`, cache, callerWith());
  expect(readFileSync(await again(), "utf8")).toBe(content);
  await again();
  expect(ranges).toEqual(["bytes=0-0", "bytes=4000-"]);
});

test("past 10 GB a download removes the oldest ones, but none that is in use", async () => {
  const server = await listen((request, response) => sendBytes(request, response, "rows"));
  const cache = scratchFolder();
  const folder = join(cache, "downloads");
  const fetched = (name) => cachedDownload(`${server.url}/${name}`, cache, callerWith());
  const age = (path, hours) => utimesSync(path, new Date(), new Date(Date.now() - hours * 3_600_000));
  const sparse = (name, sizeInBytes, hours) => {
    const path = scratchFile(name, "", folder);
    truncateSync(path, sizeInBytes);
    age(path, hours);
  };
  sparse("old", 6e9, 48);
  sparse("abandoned.incomplete", 1, 72);
  const first = await fetched("first");
  expect(readdirSync(folder)).toHaveLength(3);

  age(first, 96);
  sparse("running.incomplete", 11e9, 0.1);
  const second = await fetched("second");
  expect(readdirSync(folder).sort()).toEqual([basename(first), basename(second), "running.incomplete"].sort());
});

test("a password in an address may hold a bare percent sign", async () => {
  const server = await listen((request, response) => response.end(request.headers.authorization));
  const { text } = await requestText(server.url.replace("//", "//ann:100%%40@"), { network });
  expect(text).toBe(`Basic ${btoa("ann:100%@")}`);
});
