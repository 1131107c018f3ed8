// Runs the functions that a scenario passes to `editor.host`. It listens on nothing: it calls the harness.
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

exports.activate = () => {
  const socket = connect(Number(process.env.TOKENLOOM_DRIVER_PORT), "127.0.0.1").on("error", () => {});
  createInterface({ input: socket }).on("line", async (line) => {
    const { id, source, argument } = JSON.parse(line);
    try {
      const value = await new Function("require", `return ${source}`)(require)(vscode, argument);
      socket.write(`${JSON.stringify({ id, value })}\n`);
    } catch (error) {
      socket.write(`${JSON.stringify({ id, error: String(error?.stack ?? error) })}\n`);
    }
  });
};
