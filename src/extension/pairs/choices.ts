import type { PairsInput } from "../../contracts/pairs";

export type Choices = Omit<PairsInput, "out" | "force">;
