"""The embedded model. It is loaded, and downloaded if need be, when it is first asked."""

from contextlib import closing

from context_agent.models.embedded.engine import DEFAULT_MODEL, load_engine
from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.runtime.jobs import Emit, Job


class LocalModel(Model):
    """The model behind `llm="local"`, which runs in this process."""

    invents = True
    budget = 1200

    def __init__(self, source: str = "") -> None:
        self.name = f"local:{source}" if source else "local"
        self._source = source or DEFAULT_MODEL

    def warm_up(self) -> None:
        load_engine(self._source)

    def job(self, request: ModelRequest) -> Job[Reply]:
        messages = [{"role": each.role, "content": each.content} for each in request.messages]

        def work(emit: Emit) -> Reply:
            pieces = []
            with closing(load_engine(self._source).generate(messages)) as generated:
                for piece in generated:
                    emit(piece)
                    pieces.append(piece)
            return Reply("".join(pieces))

        return Job(work)
