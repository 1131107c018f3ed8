import type { Command } from "commander";

export function addRunCommand(_program: Command, _finish: (exitCode: number) => void): void {}
