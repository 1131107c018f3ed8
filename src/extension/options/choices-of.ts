import type { DatasetRef } from "../../contracts/project";
import { keyOf } from "../datasets/ref";
import type { Services } from "../services";
import { Choices } from "./choices";

interface Subject {
  job: { name: string };
  dataset?: DatasetRef;
  subject?: string;
  defaults?: object;
}

/** The choices that a job's list would start with. */
export async function choicesOf(services: Services, { job, dataset, subject, defaults }: Subject): Promise<Choices> {
  const settings = dataset && (await services.datasets.options(dataset));
  const key = ["options", job.name, dataset && keyOf(dataset), subject].join(":");
  return new Choices(services.memory, key, { ...settings, ...defaults });
}
