# A config for `trl sft --config`. A real one also has model_name_or_path; without it the built-in tokenizer is used.
datasets:
  - path: json
    data_files: samples/chat.jsonl
max_length: 256
per_device_train_batch_size: 4
num_train_epochs: 3
