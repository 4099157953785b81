import uuid
from contextlib import ExitStack, closing

import httpx2
import pytest
from openai import OpenAI

from context_agent import FileSessionManager
from context_agent.server.tokens import store_of
from context_agent.sessions.session import session_ids
from context_agent.store.store import Store
from tests.server.harness import PATIENCE, MockUpstream, Served, add_token


@pytest.fixture(scope="session")
def upstream():
    with closing(MockUpstream()) as upstream:
        yield upstream


@pytest.fixture(scope="session")
def served(upstream, tmp_path_factory):
    """One process for most tests, each of which has its own users."""
    home = tmp_path_factory.mktemp("served")
    with closing(Served(home / "users", home, "--upstream", upstream.url)) as served:
        yield served


@pytest.fixture
def serve(upstream, tmp_path):
    """`serve(directory, *options)`: a process for this test alone."""
    with ExitStack() as stack:

        def serve(directory=tmp_path / "users", *options):
            served = Served(directory, tmp_path, "--upstream", upstream.url, *options)
            return stack.enter_context(closing(served))

        yield serve


class Person:
    """A user with a token, and with OpenAI's client."""

    def __init__(self, served, upstream):
        self.name = f"u{uuid.uuid4().hex}"
        self.token = add_token(served.directory, self.name)
        self.location = store_of(str(served.directory), self.name)
        self.script, self.requests = upstream.scripts[self.name], upstream.requests[self.name]
        # With no connection kept, none can be reused just as the server closes it.
        self.http = httpx2.Client(
            headers={"authorization": f"Bearer {self.token}", "connection": "close"},
            timeout=PATIENCE,
            trust_env=False,
        )
        self.turn_to(served)

    def turn_to(self, served):
        self.http.base_url = served.url
        self.client = OpenAI(
            base_url=f"{served.url}/v1", api_key=self.token, max_retries=0, http_client=self.http
        )

    def create(self, *history, reply=None, headers=None, **fields):
        """Texts in `history` are the user's and the assistant's in turn."""
        self.script += [reply] if reply else []
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": each} if type(each) is str else each
            for n, each in enumerate(history)
        ]
        return self.client.chat.completions.create(
            model="mock", messages=messages, user=self.name, extra_headers=headers, **fields
        )

    def say(self, *history, **fields):
        answer = self.create(*history, **fields)
        if fields.get("stream"):
            return "".join(chunk.choices[0].delta.content or "" for chunk in answer)
        return answer.choices[0].message.content

    @property
    def prompt(self):
        return str(self.requests[-1]["messages"])

    def found(self, query):
        return str([hit["text"] for hit in self.http.get(f"/memory/search?q={query}").json()])

    def notes(self):
        return [note["text"] for note in self.http.get("/memory/notes").json()]

    def sessions(self):
        """Each session's messages, by its name."""
        store = Store.open(self.location)
        with closing(store.storage):
            names = session_ids(store)
        return {name: FileSessionManager(self.location).load_conversation(name) for name in names}

    def transcripts(self):
        return sorted([m.content for m in messages] for messages in self.sessions().values())


@pytest.fixture
def join(upstream):
    """`join(served)`: a new user of that server."""
    with ExitStack() as stack:

        def join(served):
            person = Person(served, upstream)
            stack.callback(person.http.close)
            return person

        yield join


@pytest.fixture
def ana(join, served):
    return join(served)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param
