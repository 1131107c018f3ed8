import { expect, test } from "vitest";
import { createAuthority } from "../support/authority";
import { chatRows } from "../support/chat";
import { cli } from "../support/cli";
import { jsonl, scratchFile, scratchFolder } from "../support/files";
import { listen, sendBytes } from "../support/hub";

const [ours, other] = [createAuthority("ours"), createAuthority("other")];

async function statsTrusting(path) {
  const server = await listen((request, response) => sendBytes(request, response, jsonl(chatRows(3))), ours);
  let numConnections = 0;
  server.on("connection", () => numConnections++);
  const env = { NODE_EXTRA_CA_CERTS: path, no_proxy: "127.0.0.1" };
  return { ...(await cli(["stats", `${server.url}/rows.jsonl`, "--json"], { env })), numConnections };
}

test("a server is trusted when its authority is among those of NODE_EXTRA_CA_CERTS", async () => {
  const { code, stdout } = await statsTrusting(scratchFile("roots.pem", other.root + ours.root));
  expect([code, JSON.parse(stdout).num_instances]).toEqual([0, 3]);
});

test.each([
  ["is not set", undefined],
  ["names another authority", scratchFile("other.pem", other.root)],
  ["names no file", scratchFolder()],
])("a server is refused at the first try when NODE_EXTRA_CA_CERTS %s", async (_, path) => {
  const { code, stderr, numConnections } = await statsTrusting(path);
  expect(stderr).toMatch(/certificate is not trusted.*NODE_EXTRA_CA_CERTS/s);
  expect([code, numConnections]).toEqual([2, 1]);
});
