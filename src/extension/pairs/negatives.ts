import * as vscode from "vscode";
import { type PairsInput, pairsOptions } from "../../contracts/pairs";
import { pickDataset } from "../datasets/pick-dataset";
import { orCancel } from "../failures";
import { askKeyOfServer } from "../server-keys";
import type { Services } from "../services";
import { showPick } from "../show-pick";

export async function askServer(choices: PairsInput, services: Services): Promise<Partial<PairsInput>> {
  const ask = async (options: vscode.InputBoxOptions): Promise<string> =>
    orCancel(
      await vscode.window.showInputBox({ title: "Negatives from a Server", ignoreFocusOut: true, ...options }),
    ).trim();
  const server = await ask({
    prompt: "The address of an OpenAI-compatible server, such as llama.cpp, Ollama or vLLM. Leave it empty for none.",
    value: choices.server ?? "http://127.0.0.1:8080/v1",
    validateInput: (text) =>
      pairsOptions.shape.server.safeParse(text.trim() || undefined).success
        ? undefined
        : "Type an http:// or https:// address.",
  });
  if (!server) return { server: undefined, model: undefined };
  const model = await ask({
    prompt: "The model's name. Leave it empty if the server has only one.",
    value: choices.model,
  });
  await askKeyOfServer(services, server, "Negatives from a Server");
  return { server, model: model || undefined };
}

export async function askNegatives(choices: PairsInput, services: Services): Promise<Partial<PairsInput>> {
  const items = [
    { label: "None", ask: async () => ({}) },
    { label: "From a Server…", description: "llama.cpp, Ollama, vLLM", ask: () => askServer(choices, services) },
    {
      label: "From a File of Generations…",
      description: "prompt, completion, model",
      ask: async () => ({
        generations: (await pickDataset(await services.datasets.all(), "File of Generations")).data,
      }),
    },
  ];
  const { ask } = orCancel(await showPick(items, { title: "Negatives from Another Model" }));
  return { server: undefined, model: undefined, generations: undefined, ...(await ask()) };
}
