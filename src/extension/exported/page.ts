// The read-only page of an exported model: a GGUF file's editor, or a panel for any other kind.
import { basename, dirname, isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { checkModelJob, type ModelReport } from "../../contracts/check-model";
import type { JobInput } from "../../contracts/job";
import type { ModelEvent, ModelRequests } from "../../contracts/model-view";
import { chooseOutput } from "../choose-output";
import { orCancel } from "../failures";
import { InputWatcher } from "../files";
import { offerNext } from "../notify";
import { openPosition } from "../open-position";
import { askValue } from "../options/ask";
import type { Choices } from "../options/choices";
import { choicesOf } from "../options/choices-of";
import { fieldsOf } from "../options/fields";
import { runWithOptions } from "../options/list";
import { isSamePath } from "../paths";
import { askKeyOfServer, keyOfServer } from "../server-keys";
import type { Services } from "../services";
import { attachView, type View } from "../webview";
import { pickTraining } from "./pick-training";

type Options = JobInput<typeof checkModelJob>;

export const nameOf = (model: string): string => (isAbsolute(model) ? basename(model) : model);

const addressOf = (typed: string): string => (typed.includes("://") ? "" : "http://") + typed.trim();

const pages = new Set<ModelPage>();

export class ModelPage {
  private readonly view: View<ModelEvent>;
  private readonly watcher = new InputWatcher(() => this.refresh());
  /** It is not remembered, so that opening a file never sends anything anywhere. */
  private server?: string;
  private lastServer = "http://127.0.0.1:8080";

  constructor(
    private readonly services: Services,
    private readonly model: string,
    readonly panel: vscode.WebviewPanel,
  ) {
    this.view = attachView<ModelRequests, ModelEvent>(services, panel, "model", {
      ready: () => this.refresh(),
      check: () => this.check(),
      choose: (option) => this.choose(option),
      askKey: () => this.askKey(),
      forget: () => this.forget(),
      open: (at) => openPosition(at),
    });
    pages.add(this);
    this.view.own(this.watcher, { dispose: () => pages.delete(this) });
  }

  static of(model: string): ModelPage | undefined {
    return [...pages].find((page) => isSamePath(page.model, model));
  }

  async askForTrainingOnce(): Promise<void> {
    if ((await this.choices()).names.length === 0) await this.choose("trainedAs");
  }

  private refresh(): void {
    this.view.post({ model: this.model, name: nameOf(this.model) });
  }

  private choices(): Promise<Choices> {
    return choicesOf(this.services, { job: checkModelJob, subject: this.model });
  }

  private async check(): Promise<ModelReport> {
    const { server, model, services } = this;
    const { serverModel, ...values } = (await this.choices()).values as Partial<Options>;
    const options = { ...values, model, ...(server && { server, serverModel }) };
    const apiKey = server && (await keyOfServer(services, server));
    const request = {
      title: `Checking ${nameOf(model)}`,
      quiet: !server,
      signal: this.view.signal,
      onInputs: this.watcher.add,
      apiKey,
    };
    return services.jobs.run(checkModelJob, options, request);
  }

  private async forget(): Promise<void> {
    this.server = undefined;
    await (await this.choices()).reset();
    this.refresh();
  }

  private async choose(option?: string): Promise<void> {
    const { services, model } = this;
    if (option === "writeModelfile") return this.writeModelfile();
    const choices = await this.choices();
    const field = fieldsOf(checkModelJob.options.shape).find(({ name }) => name === option);
    if (option === "server") await this.askServer();
    else if (option === "trainedAs") await choices.change({ trainedAs: await pickTraining(services, model) });
    else if (field) await choices.change({ [field.name]: await askValue(services, field, choices.values) });
    else await this.showOptions();
    this.refresh();
  }

  private showOptions(): Promise<void> {
    const { services, model } = this;
    return runWithOptions(services, {
      job: checkModelJob,
      title: `Check ${nameOf(model)}`,
      start: "Check",
      subject: model,
      defaults: { model },
      first: ["trainedAs", "data"],
      hidden: ["model", "server", "writeModelfile"],
      custom: { trainedAs: { ask: async () => ({ trainedAs: await pickTraining(services, model) }) } },
      run: async () => {},
    });
  }

  private async askServer(): Promise<void> {
    const typed = await vscode.window.showInputBox({
      title: "Ask a Server for Its Prompts",
      prompt:
        "The address of a running llama.cpp (port 8080), Ollama (11434) or vLLM (8000). It generates nothing. Leave it empty for none.",
      value: this.lastServer,
      validateInput: (text) =>
        !text.trim() || URL.canParse(addressOf(text)) ? undefined : "Type an address such as 127.0.0.1:8080.",
      ignoreFocusOut: true,
    });
    this.server = orCancel(typed).trim() ? addressOf(orCancel(typed)) : undefined;
    this.lastServer = this.server ?? this.lastServer;
  }

  private async askKey(): Promise<void> {
    if (this.server) await askKeyOfServer(this.services, this.server, "Ask a Server for Its Prompts");
    this.refresh();
  }

  private async writeModelfile(): Promise<void> {
    const { services, model } = this;
    const suggested = join(dirname(model), /modelfile/i.test(basename(model)) ? "Modelfile.new" : "Modelfile");
    const { out } = await chooseOutput({ title: "Write a Modelfile", suggested });
    const options = { ...(await this.choices()).values, serverModel: undefined, model, writeModelfile: out };
    const { problems } = await services.jobs.run(checkModelJob, options, { title: `Writing ${basename(out)}` });
    await vscode.window.showTextDocument(vscode.Uri.file(out), { viewColumn: vscode.ViewColumn.Beside });
    const limits = problems.filter(({ code }) => code === "modelfile-incomplete").map(({ message }) => message);
    offerNext([`Wrote ${basename(out)}, for ollama create.`, ...limits].join(" "), [
      { title: "Check It", command: "tokenloom.checkModel", args: [vscode.Uri.file(out)] },
    ]);
  }
}
