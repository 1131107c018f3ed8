"""Writes values.json: what Python's json makes of each text. Run it in this folder."""
import json
import random

rng = random.Random(1)
texts = [
    "1.0", "-0.0", "-0", "1e-7", "1E5", "1e22", "1e16", "1e15", "0.0001", "0.00001", "1e400", "-1e400", "1e-400",
    "12345678901234567890", "9007199254740993", "-9007199254740992", "NaN", "[Infinity, -Infinity]",
    '{"b": 1, "1": 2, "0": {"9": 1.50, "2": 20.0}}', '{"a": 1, "b": 2, "a": 3}', '{"2": 1, "1": 2, "2": 3}',
    '{"__proto__": {"x": 1.0}, "constructor": 1}', '["a: 1.0", 1]', ' [ ] ', "{}", '"\\u00e9\\n\\/"', "[[], {}, [{}]]",
]
texts += [repr(rng.random() * 10 ** rng.randint(-12, 24)) for _ in range(60)]
cases = [
    {
        "text": text,
        "compact": json.dumps(json.loads(text), ensure_ascii=False, separators=(",", ":")),
        "indented": json.dumps(json.loads(text), ensure_ascii=False, indent=4),
    }
    for text in texts
]
with open("values.json", "w", encoding="utf-8") as file:
    json.dump(cases, file, ensure_ascii=False, indent=0)
