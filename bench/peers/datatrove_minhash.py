"""datatrove's MinHash with its defaults (5-grams, 14 bands of 8). Prints the rows that it would remove, from 0."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import MinhashDedupSignature
from datatrove.pipeline.dedup.minhash import MinhashConfig, MinhashDedupBuckets, MinhashDedupCluster
from datatrove.pipeline.readers import JsonlReader


def main(shards, work):
    config = MinhashConfig()
    files = sorted(Path(shards).glob("*.jsonl"))
    stages = [
        ([JsonlReader(shards), MinhashDedupSignature(f"{work}/signatures", config=config)], len(files)),
        ([MinhashDedupBuckets(f"{work}/signatures", f"{work}/buckets", config=config)], config.num_buckets),
        ([MinhashDedupCluster(f"{work}/buckets", f"{work}/remove", config=config)], 1),
    ]
    for number, (pipeline, tasks) in enumerate(stages):
        # Only the first stage is long enough to gain from more processes.
        workers = min(tasks, os.cpu_count()) if number == 0 else 1
        LocalPipelineExecutor(pipeline, tasks=tasks, workers=workers, logging_dir=f"{work}/logs/{number}").run()
    removed, rows_before = [], 0
    for rank, file in enumerate(files):
        ids = Path(work, "remove", f"{rank:06d}.remove")
        if ids.exists():
            removed += (np.fromfile(ids, dtype="<u4") + rows_before).tolist()
        rows_before += file.read_bytes().count(b"\n")
    print(json.dumps(removed))


if __name__ == "__main__":
    main(*sys.argv[1:])
