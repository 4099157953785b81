"""How many generated secrets redaction lets through, and what it takes from ordinary text.

    python benchmarks/redaction.py DATA [--values 1000] [--seed 0]

DATA holds `locomo/` and `beam/`, as for recall.py. Each line that is changed in them is printed, so
that a reader can judge it.
"""

import argparse
from collections import Counter
from pathlib import Path

from recall_data import load
from redaction_forms import FORMS, examples, leaks

from context_agent.store.secrets.redaction import redact


def report_leaks(values: int, seed: int) -> None:
    texts = (each for form in FORMS for each in examples(form, values, seed))
    leaked = [stored for text, secret in texts if leaks(secret, stored := redact(text))]
    print(f"{len(leaked)} of {len(FORMS) * values:,} secrets in {len(FORMS)} forms leak")
    for stored in leaked:
        print(f"  {stored[:120]!r}")


def report_changes(data: Path) -> None:
    for name, conversations in load(data).items():
        texts = [m.content for each in conversations for said in each.sessions for m in said]
        changed: Counter[str] = Counter()
        for text in texts:
            kept = set(redact(text).split("\n"))
            changed.update(line.strip() for line in text.split("\n") if line not in kept)
        size = f"{len(texts):,} messages, {sum(map(len, texts)):,} characters"
        print(f"{name}: {changed.total()} lines changed in {size}")
        for line, count in changed.most_common():
            print(f"  {count} x {line[:160]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--values", type=int, default=1000, help="for each form")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    report_leaks(arguments.values, arguments.seed)
    report_changes(arguments.data)


if __name__ == "__main__":
    main()
