#!/usr/bin/env python3
"""Run a Tokenloom job in parts on an existing Ray cluster, and merge them.

    python ray_driver.py --parts 64 --work /shared/parts -- stats /shared/corpus --json

Every node needs the `tokenloom` command, and must see the data and the work folder at the same paths.
Ray schedules the parts and retries those whose node dies. A part that is finished is not done again.
"""
import argparse
import os
import shlex
import subprocess
import sys
import time

import ray

# Failures that another try may not meet. A dead node's claim on its part lapses after a minute.
PASSING_FAILURES = ("The job's process", "Another job", "The connection failed")
CLAIM_WAIT_IN_SECONDS = 20


class BadInput(Exception):
    """Another try would end the same way."""


class PassingFailure(Exception):
    """Ray tries the part again."""


def run_part(command: list[str], folder: str) -> str:
    job = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output, exit_code = job.stdout.strip(), job.returncode
    if exit_code == 0:
        return output
    if exit_code == 2 and not any(text in output for text in PASSING_FAILURES):
        raise BadInput(output)
    if "Another job" in output:
        time.sleep(CLAIM_WAIT_IN_SECONDS)
    raise PassingFailure(output or f"exit code {exit_code}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", type=int, required=True, help="how many parts to divide the data into")
    parser.add_argument("--work", required=True, help="a folder for the parts, which all nodes share")
    parser.add_argument("--cpus", type=int, default=1, help="cores for each part (default: 1)")
    parser.add_argument("--address", default="auto", help="the Ray cluster (default: auto)")
    parser.add_argument("--tokenloom", default="tokenloom", help="the command that runs Tokenloom")
    parser.add_argument("job", nargs="+", help="after --: stats, tokenize or train-tokenizer, with its flags")
    options = parser.parse_args()

    output_flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    output_flags.add_argument("--out")
    for flag in ("--force", "--json"):
        output_flags.add_argument(flag, action="append_const", const=flag, dest="switches", default=[])
    output, job = output_flags.parse_known_args(options.job)

    tokenloom = shlex.split(options.tokenloom)
    paths = [os.path.abspath(os.path.join(options.work, f"{index}-of-{options.parts}.part")) for index in range(options.parts)]
    # Ray prints its notices, and standard output is for the merged result alone.
    sys.stdout = sys.stderr
    ray.init(address=options.address, log_to_driver=False)
    task = ray.remote(num_cpus=options.cpus, max_retries=8, retry_exceptions=[PassingFailure])(run_part)
    flags = [*tokenloom, *job, "--workers", str(options.cpus), "--force"]
    pending = [
        task.remote([*flags, "--shard", f"{index}/{options.parts}", "--out", path], os.getcwd())
        for index, path in enumerate(paths)
    ]
    while pending:
        [done], pending = ray.wait(pending)
        try:
            print(ray.get(done), file=sys.stderr, flush=True)
        except ray.exceptions.RayTaskError as error:
            print(error.cause, file=sys.stderr)
            return 2
    out = ["--out", output.out] if output.out else []
    return subprocess.run([*tokenloom, "merge", *paths, *out, *output.switches]).returncode


if __name__ == "__main__":
    sys.exit(main())
