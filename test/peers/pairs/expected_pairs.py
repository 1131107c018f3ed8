"""The pairs of each real data set, computed from the rules in docs/pairs.md with none of Tokenloom's code."""

import json
import sys
from collections import Counter
from itertools import combinations

ROLES = {"human": "user", "gpt": "assistant", "system": "system", "prompter": "user", "assistant": "assistant"}


def turn(role, text):
    return {"role": ROLES.get(role, role), "content": text}


def oasst(row):
    def walk(node, thread):
        thread = thread + [turn(node["role"], node["text"])]
        replies = node.get("replies", [])
        ranked = [reply for reply in replies if reply["role"] == "assistant" and reply.get("rank") is not None]
        for better, worse in combinations(sorted(ranked, key=lambda reply: reply["rank"]), 2):
            yield thread, [turn("assistant", better["text"])], [turn("assistant", worse["text"])]
        for reply in replies:
            yield from walk(reply, thread)

    return walk(row["prompt"], [])


def tulu(row):
    yield row["chosen"][:-1], row["chosen"][-1:], row["rejected"][-1:]


def sharegpt(row):
    def turns(items):
        return [turn(item["from"], item["value"]) for item in items]

    yield turns(row["conversations"]), turns([row["chosen"]]), turns([row["rejected"]])


def openai(row):
    yield row["input"]["messages"], row["preferred_output"], row["non_preferred_output"]


def key(side):
    return json.dumps(side, sort_keys=True)


def expected_of_labels(rows):
    prompts = {}
    for number, row in enumerate(rows):
        prompts.setdefault(key(row["messages"][:-1]), []).append(number)
    dropped, pairs, used, num_candidates = Counter(), [], set(), 0
    for numbers in prompts.values():
        if len(numbers) == 1:
            dropped["no-comparison"] += 1
        for both in combinations(numbers, 2):
            num_candidates += 1
            bad, good = sorted((rows[number] for number in both), key=lambda row: row["label"])
            if good["label"] == bad["label"]:
                dropped["tie"] += 1
                continue
            used.update(both)
            *prompt, chosen = good["messages"]
            pairs.append({"prompt": prompt, "chosen": [chosen], "rejected": bad["messages"][-1:]})
    return answer(pairs, dropped, len(rows), len(used), num_candidates)


def expected(path, kind):
    with open(path, encoding="utf-8") as file:
        rows = json.load(file) if path.endswith(".json") else [json.loads(line) for line in file]
    if kind == "kto":
        return expected_of_labels(rows)
    read = {"oasst": oasst, "tulu": tulu, "sharegpt": sharegpt, "openai": openai}[kind]
    dropped, prompts, num_candidates = Counter(), {}, 0
    for number, row in enumerate(rows):
        candidates = list(read(row))
        num_candidates += len(candidates)
        if not candidates:
            dropped["no-comparison"] += 1
        for prompt, chosen, rejected in candidates:
            if not chosen[0]["content"].strip() or not rejected[0]["content"].strip():
                dropped["empty"] += 1
            elif chosen == rejected:
                dropped["identical"] += 1
            else:
                prompts.setdefault(key(prompt), []).append((number, prompt, chosen, rejected))
    pairs, used = [], set()
    for group in prompts.values():
        votes = Counter((key(chosen), key(rejected)) for _, _, chosen, rejected in group)
        seen = set()
        for number, prompt, chosen, rejected in group:
            vote = (key(chosen), key(rejected))
            if votes[vote[::-1]] >= votes[vote]:
                dropped["contradictory"] += 1
            elif vote in seen:
                dropped["repeated"] += 1
            else:
                seen.add(vote)
                used.add(number)
                pairs.append({"prompt": prompt, "chosen": chosen, "rejected": rejected})
    return answer(pairs, dropped, len(rows), len(used), num_candidates)


def answer(pairs, dropped, num_rows, num_rows_used, num_candidates):
    longer = sum(len(pair["chosen"][0]["content"]) > len(pair["rejected"][0]["content"]) for pair in pairs)
    return {
        "pairs": pairs,
        "dropped": dropped,
        "num_rows": num_rows,
        "num_rows_used": num_rows_used,
        "num_candidates": num_candidates,
        "num_chosen_longer": longer,
    }


json.dump(expected(**json.load(sys.stdin)), sys.stdout)
