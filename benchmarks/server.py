"""What the proxy adds before the first token, and what survives a host's death.

python -m benchmarks.server DATA [--only delay|fleet]. The method is in README.md.
"""

import argparse
import json
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.speed_data import fill_store, make_messages, make_questions
from context_agent import FileSessionManager, SessionMemory
from context_agent.messages import is_discarded, split_exchanges
from context_agent.server.tokens import Tokens, store_of
from context_agent.sessions.session import session_ids
from context_agent.store.store import Store
from tests.postgres.server import Server
from tests.server.harness import MockUpstream, Served, add_token

STORED, QUESTIONS, WARM_UP, HISTORY = 10_000, 120, 10, 10
AT_ONCE, TURNS = 50, 4

_CODE = re.compile(r"user(\d+)x\d+")


def chat(client, url, token, user, messages, headers=None):
    """Streams a reply. Returns it, and the seconds until its first piece."""
    body = {"model": "mock", "user": user, "messages": messages, "stream": True}
    headers = {"authorization": f"Bearer {token}", **(headers or {})}
    start, first, pieces = time.perf_counter(), None, []
    with client.stream("POST", f"{url}/chat/completions", json=body, headers=headers) as response:
        for line in response.raise_for_status().iter_lines():
            first = first or time.perf_counter()
            if line.startswith("data: {"):
                pieces.append(json.loads(line[5:])["choices"][0]["delta"].get("content", ""))
    return "".join(pieces), first - start


def delay(data: Path, home: Path) -> None:
    """The ways take turns, so that a busy machine slows them alike."""
    for folder in ("users/named", "users/unnamed", "alone"):
        fill_store(Store.open(home / folder), make_messages(data, STORED))
    with ExitStack() as stack:
        upstream = stack.enter_context(closing(MockUpstream()))
        served = stack.enter_context(
            closing(Served(home / "users", home, "--upstream", upstream.url))
        )
        client = stack.enter_context(httpx2.Client(timeout=300, trust_env=False))
        memory = stack.enter_context(SessionMemory(home / "alone"))
        tokens = {user: add_token(home / "users", user) for user in ("named", "unnamed")}
        seconds = {name: [] for name in ("direct", "prepare", *tokens)}
        history = []
        for n, question in enumerate(make_questions(data, WARM_UP + QUESTIONS)):
            history = [*(history if n % HISTORY else []), {"role": "user", "content": question}]
            start = time.perf_counter()
            memory.prepare(question)
            seconds["prepare"].append(time.perf_counter() - start)
            reply, taken = chat(client, upstream.url, "none", "direct", history)
            seconds["direct"].append(taken)
            memory.record(question, reply)
            for user, headers in ("named", {"x-session-id": str(n // HISTORY)}), ("unnamed", None):
                _, taken = chat(client, f"{served.url}/v1", tokens[user], user, history, headers)
                seconds[user].append(taken)
                time.sleep(0.2)  # as a person would, while the notes are taken
            history.append({"role": "assistant", "content": reply})
    ms = {name: 1000 * median(each[WARM_UP:]) for name, each in seconds.items()}
    print(f"Direct: {ms['direct']:.1f} ms. SessionMemory.prepare: {ms['prepare']:.1f} ms")
    for user in tokens:
        added = ms[user] - ms["direct"]
        print(f"Added, {user} session: {added:.1f} ms, {added / ms['prepare']:.2f} prepares")


def fleet(users: int, home: Path) -> bool:
    with ExitStack() as stack:
        database = stack.enter_context(Server(durable=True))
        url, upstream = database.url(database.new_database()), MockUpstream()
        stack.callback(upstream.close)
        hosts = []
        for name in "ab":
            (home / name).mkdir()
            hosts.append(Served(url, home / name, "--upstream", upstream.url))
            stack.callback(hosts[-1].close)
        with closing(Tokens(url)) as known:
            tokens = [known.add(f"user{n}") for n in range(users)]
        limits = httpx2.Limits(max_keepalive_connections=0)
        client = stack.enter_context(httpx2.Client(timeout=600, limits=limits, trust_env=False))
        started, is_killed, retried = count(1), threading.Event(), []

        def converse(user: int) -> None:
            """Each turn goes to the other host. Half of the users name their session."""
            history, headers = [], {"x-session-id": "parcels"} if user % 2 else None
            for turn in range(TURNS):
                history.append({"role": "user", "content": f"My parcel code is user{user}x{turn}"})
                if next(started) == users * TURNS // 2:
                    is_killed.set()
                    hosts[0].close()
                host = hosts[1 if is_killed.is_set() else (user + turn) % 2]
                request = tokens[user], f"user{user}", history, headers
                try:
                    reply, _ = chat(client, f"{host.url}/v1", *request)
                except httpx2.TransportError:
                    retried.append(user)
                    reply, _ = chat(client, f"{hosts[1].url}/v1", *request)
                history.append({"role": "assistant", "content": reply})
            history = [{"role": "user", "content": "What is my parcel code?"}]
            chat(client, f"{hosts[1].url}/v1", tokens[user], f"user{user}", history)

        with ThreadPoolExecutor(AT_ONCE) as threads:
            list(threads.map(converse, range(users)))
        hosts[1].process.terminate()
        hosts[1].process.wait()
        faults, discarded = Counter(), 0
        for user in range(users):
            asked = stored_requests(store_of(url, f"user{user}"))
            kept = Counter(each.content for each in asked if not is_discarded(each))
            discarded += sum(map(is_discarded, asked))
            times = [kept[f"My parcel code is user{user}x{turn}"] for turn in range(TURNS)]
            prompts = [set(_CODE.findall(str(body))) for body in upstream.requests[f"user{user}"]]
            faults["lost"] += times.count(0)
            faults["doubled"] += sum(each > 1 for each in times)
            faults["prompts with another user's text"] += sum(
                bool(p - {str(user)}) for p in prompts
            )
            faults["users not recalled"] += str(user) not in prompts[-1]
        faults["errors logged"] = sum(host.log.count(" ERROR ") for host in hosts)
    print(f"{users * (TURNS + 1):,} turns, {len(retried)} sent again, {discarded} discarded for it")
    print(", ".join(f"{name}: {number}" for name, number in faults.items()))
    return not faults.total()


def stored_requests(location: str) -> list:
    store, sessions = Store.open(location), FileSessionManager(location)
    with closing(store.storage):
        talks = [sessions.load_conversation(name) for name in session_ids(store)]
    return [exchange[0] for talk in talks for exchange in split_exchanges(talk) if exchange[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["delay", "fleet"])
    parser.add_argument("--users", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        if arguments.only != "fleet":
            delay(arguments.data, Path(home))
        if arguments.only != "delay" and not fleet(arguments.users, Path(home)):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
