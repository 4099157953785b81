"""The docs' tables and plot of recall and speed, made from the figures that benchmarks saved."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

FIGURES = Path(__file__).with_name("recall_figures.json")
PAGE = Path(__file__).parents[1] / "docs/recall.md"
SPEED_PAGE = Path(__file__).with_name("README.md")
PLOT = PAGE.parent / "images/recall.svg"

_COLUMNS = ["LoCoMo 9000", "LoCoMo 3000", "BEAM 9000", "BEAM 3000", "LoCoMo in runs 3000"]
_HEADS = [column.replace("000", ",000") for column in _COLUMNS]
_COLOURS = {
    "context-agent with embeddings": "#15803d",
    "context-agent": "#0b6bcb",
    "rank-bm25": "#c2410c",
    "bm25s": "#6b7280",
}


def publish(part: str, measured: object) -> None:
    """Save one benchmark's figures, and draw again all that shows them."""
    figures = (json.loads(FIGURES.read_text()) if FIGURES.exists() else {}) | {part: measured}
    FIGURES.write_text(json.dumps(figures, indent=1) + "\n")
    if figures.keys() < {"quality", "speed"}:
        return
    for page, name, table in (
        (PAGE, "quality", quality_table(figures["quality"])),
        (PAGE, "ablation", ablation_table(figures["quality"])),
        (PAGE, "quiet", quiet_table(figures["quality"]["quiet"])),
        (SPEED_PAGE, "speed", speed_table(figures["speed"])),
    ):
        old_table = rf"(?<=<!-- table: {name} -->\n)(?:\|.*\n|\n)*"
        text = re.sub(old_table, f"\n{table}\n\n", page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")
    _plot(figures["quality"]["systems"], figures["speed"])


def quality_table(figures: dict) -> str:
    rows = [
        [name + label, *(f"{shares[column + part]:.3f}" for column in _COLUMNS)]
        for part, label in (("", ""), (" held out", ", second group only"))
        for name, shares in figures["systems"].items()
        if all(column + part in shares for column in _COLUMNS)
    ]
    return _table(["Evidence in the prompt", *_HEADS], rows)


def ablation_table(figures: dict) -> str:
    runs, follow_ups = dict(figures["without"]), figures["follow_ups"]
    ours = runs.pop("nothing")
    pairs = {signal: (ours, without) for signal, without in runs.items()}
    pairs["earlier turns, on follow-ups"] = follow_ups["with"], follow_ups["without"]
    rows = [
        [signal, *(f"{100 * (without[column] - full[column]):+.1f}" for column in _COLUMNS)]
        for signal, (full, without) in pairs.items()
    ]
    return _table(["Points gained or lost without", *_HEADS], rows)


def quiet_table(figures: dict) -> str:
    def tokens(found: dict, kind: str) -> str:
        return f"{found[kind]:,.0f} ({found[kind] / found['own']:.0%})"

    rows = [
        [
            f"{system}, {data}",
            f"{found['own']:,.0f}",
            tokens(found, "everyday"),
            tokens(found, "mid-conversation"),
            tokens(found, "others"),
            f"{found['evidence']:.3f}",
        ]
        for system, by_data in figures.items()
        for data, found in by_data.items()
    ]
    kinds = [
        "Its own questions",
        "Everyday requests",
        "The same, mid-conversation",
        "The other set's questions",
    ]
    return _table(["Tokens of excerpts", *kinds, "Evidence shown"], rows)


def speed_table(runs: list[dict]) -> str:
    cells = {
        "Whole turn, median": lambda run: f"{run['turn']:.1f} ms",
        "Whole turn, 95th percentile": lambda run: f"{run['slow_turn']:.1f} ms",
        "rank-bm25, one query": lambda run: f"{run['rank-bm25']:,.0f} ms",
        "rank-bm25, stop words dropped": lambda run: f"{run['rank-bm25 stemmed']:,.0f} ms",
        "bm25s, one query": lambda run: f"{run['bm25s']:.1f} ms",
        "bm25s, adding a message (a rebuild)": lambda run: f"{run['bm25s build']:.1f} s",
        "First reply with no cache": lambda run: f"{run['rebuild']:.1f} s",
        "Peak memory with no cache": lambda run: f"{run['rebuild_memory']:,.0f} MB",
    }
    heads = [f"{run['messages']:,}" + ", one session" * run["one_session"] for run in runs]
    rows = [[name, *map(cell, runs)] for name, cell in cells.items()]
    return _table(["Messages stored", *heads], rows)


def _table(heads: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(heads) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, rule, *rows))


def _plot(systems: dict[str, dict], runs: list[dict]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.5), layout="constrained")
    *quality_axes, speed_axes = figure.subplots(1, 3)
    runs = [run for run in runs if not run["one_session"]]
    for system, colour in _COLOURS.items():
        style = {"color": colour, "marker": "o", "markersize": 4}
        for axes, data in zip(quality_axes, ("LoCoMo", "BEAM"), strict=True):
            keys = [key for key in systems[system] if re.fullmatch(rf"{data} \d+", key)]
            points = sorted((int(key.split()[1]), systems[system][key]) for key in keys)
            axes.plot(*zip(*points, strict=True), label=system, **style)
            axes.set(title=data, xlabel="characters in the prompt", ylabel="evidence shown")
            axes.set(ylim=(0, 1), xticks=range(0, 18001, 6000))
        if system != "context-agent" and system not in runs[0]:
            continue
        key, timed = ("turn", "whole turn") if system == "context-agent" else (system, "one query")
        times = [run["messages"] for run in runs], [run[key] for run in runs]
        speed_axes.loglog(*times, label=f"{system}, {timed}", **style)
    speed_axes.set(title="Time", xlabel="messages stored", ylabel="milliseconds")
    for axes in figure.axes:
        axes.legend(frameon=False, fontsize="small")
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    PLOT.parent.mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "recall"}):
        figure.savefig(PLOT, metadata={"Date": None, "Creator": None})
