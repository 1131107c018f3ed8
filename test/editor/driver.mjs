// The harness's end of the line to driver/driver.cjs.
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

export const timeoutInMs = Number(process.env.TOKENLOOM_EDITOR_TIMEOUT ?? 120_000);

export async function listenForDriver() {
  const server = createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const waiting = new Map();
  let socket;
  let lastId = 0;
  server.on("connection", (connection) => {
    socket = connection.on("error", () => {});
    createInterface({ input: connection })
      .on("error", () => {})
      .on("line", (line) => {
        const reply = JSON.parse(line);
        waiting.get(reply.id)?.(reply);
      });
  });
  return {
    port: server.address().port,
    /** Resolves when the next extension host has started. */
    nextHost: () => once(server, "connection", { signal: AbortSignal.timeout(3 * timeoutInMs) }),
    call(task, argument) {
      const id = ++lastId;
      return new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`The extension host did not finish ${task}`)), timeoutInMs);
        waiting.set(id, ({ value, error }) => {
          clearTimeout(timer);
          if (error) reject(new Error(error));
          else resolve(value);
        });
        socket.write(`${JSON.stringify({ id, source: String(task), argument })}\n`);
      });
    },
  };
}
