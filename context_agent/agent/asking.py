"""The calls to the model in one turn: their prompts, and second tries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from context_agent.context.turn import Turn
from context_agent.errors import ModelError
from context_agent.models.calls import ask
from context_agent.models.model import Model, Reply
from context_agent.models.rejections import (
    overflowed,
    rejects_content,
    rejects_images,
    rejects_tools,
)
from context_agent.prompt.packing import Prompt, PromptBuilder
from context_agent.prompt.window import with_images_read
from context_agent.runtime.flow import Flow, blocking


@dataclass
class Asker:
    """Asks the model. A request that it cannot take is sent again in a form that it may."""

    turn: Turn
    model: Model
    budget: int
    tools: Sequence[dict[str, Any]]
    streaming: bool
    step: Callable[[str], None]
    _refused_images: frozenset[str] = frozenset()
    _builder: PromptBuilder | None = None
    _has_shrunk: bool = False
    _is_wary: bool = False

    def ask(self, deadline: float, on_text: Callable[[str], Flow[None]]) -> Flow[Reply]:
        conversation, count, reply = self.turn.conversation, self.turn.config.token_counter, None
        while reply is None:
            prompt = yield from blocking(self._build_prompt)
            self.step("Asking the model")
            request = replace(prompt.request, streaming=self.streaming)
            try:
                reply = yield from ask(self.model, request, count, deadline, on_text)
            except ModelError as error:
                if not self._ask_for_less(prompt, error):
                    raise
        self.model.refused_images |= self._refused_images  # it answers without them
        if self._has_shrunk and conversation.model is self.model:
            conversation.use_model(self.model, self.budget)
        return reply

    def _build_prompt(self) -> Prompt:
        self._builder = self._builder or self._new_builder()
        return self.turn.build_prompt(self._builder, self.budget, self.turn.recorder.rounds)

    def _new_builder(self) -> PromptBuilder:
        turn, model = self.turn, self.model
        inputs = turn.inputs.without_rejected() if self._is_wary else turn.inputs
        if model.takes_images:
            stored = turn.session.transcript.attachments
            refused = model.refused_images | self._refused_images
            inputs = replace(inputs, history=with_images_read(inputs.history, stored, refused))
        return PromptBuilder(inputs, model, turn.config, self.tools)

    def _has_rejected_requests(self) -> bool:
        return not self._is_wary and self.turn.inputs.without_rejected() != self.turn.inputs

    def _ask_for_less(self, prompt: Prompt, error: ModelError) -> bool:
        """Give up what the error says is too much, and return whether there was such a thing."""
        earlier_images = {image.name for each in prompt.window for image in each.attachments}
        if not self._has_shrunk and overflowed(error):
            self._has_shrunk, self.budget = True, min(self.budget, prompt.report.tokens) // 2
            self.step("The prompt was too long for the model; trying with less")
        elif rejects_tools(error) and self.model.adapt(prompt.request).tools:
            self.model.refuses_tools = True
            self.step("The model takes no tools; describing them in text")
        elif rejects_content(error) and self._has_rejected_requests():
            self._is_wary, self._builder = True, None
            self.step("The request was rejected; trying without those that were rejected before")
        elif earlier_images and (rejects_images(error) or rejects_content(error)):
            self._refused_images |= earlier_images
            self._builder = None
            self.step("The request was rejected; trying without the earlier images")
        else:
            return False
        return True
