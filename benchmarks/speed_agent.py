"""The process that `speed.py` times: an agent with the default settings and an instant model.

For each line of input it takes a turn, and prints the seconds and its peak megabytes so far.
"""

import re
import resource
import sys
import time
from pathlib import Path

from context_agent import AgentConfig, ContextAgent
from context_agent.models.scripted import STOCK_SUMMARY


def upkeep_model(prompt: str) -> str:
    return '{"changes": []}' if "JSON" in prompt else STOCK_SUMMARY


def peak_megabytes() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, getrusage would count the memory of the process that started this one.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def main() -> None:
    config = AgentConfig(upkeep_llm=upkeep_model, embeddings=sys.argv[2] or None)
    clock = getattr(time, sys.argv[3])
    with ContextAgent(lambda prompt: "I see.", storage_dir=sys.argv[1], config=config) as agent:
        for question in sys.stdin:
            start = clock()
            agent.chat(question.strip())
            print(clock() - start, peak_megabytes(), flush=True)


if __name__ == "__main__":
    main()
