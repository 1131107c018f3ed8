export interface TrlSettings {
  /** Without it, the rows' columns decide. */
  stage?: "sft" | "dpo";
  maxLength?: number;
  keepsEnd: boolean;
  textField: string;
  assistantOnly: boolean;
  completionOnly?: boolean;
  packing?: "bfd" | "bfd_split" | "wrapped";
  paddingFree: boolean;
  /** Each dataset's share of the rows. */
  fractions?: number[];
}

export interface TrlDataset {
  /** The only columns that the trainer gets. */
  columns?: string[];
  fraction?: number;
}
