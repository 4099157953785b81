"""What a search found and what a prompt held: as objects, as text, and as a notebook's table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from context_agent.memory.contents import Contents, ReportItem
from context_agent.notes.changes import Refusal
from context_agent.notes.citing import cited_sessions
from context_agent.recall.hits import Hit
from context_agent.store import layout
from context_agent.store.formats.transcript import message_key
from context_agent.store.store import Store
from context_agent.store.transcript import Transcript
from context_agent.text.display import counted, printable, snippet


@dataclass(frozen=True)
class Occurrence:
    """A place in the store that an erasure changes, or cannot change."""

    path: str
    line: int
    text: str
    kind: Literal["text", "note", "summary", "image", "stays"] = "text"
    """A sentence or list item that holds the text; a note or summary that was made from a sentence
    that does; an image of that exchange; or a place that is not changed, such as a file's name."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class SourceOccurrence(Occurrence):
    """A place that stays because it is in a source."""


class SearchResults(list[Hit]):
    """A list of hits, best first."""

    @classmethod
    def redacted(cls, hits: Iterable[Hit], store: Store) -> "SearchResults":
        """Without the secrets that people's own files hold, as hits are passed on to models."""

        def clean(hit: Hit) -> Hit:
            is_note = layout.is_note_file(hit.path.removeprefix(f"{hit.source}:"))
            return replace(hit, text=store.redact(hit.text, is_note=is_note))

        return cls(map(clean, hits))

    def __str__(self) -> str:
        lines = [
            f"{n}. {printable(hit.place)}  {hit.day or ''}".rstrip()
            + f"\n   {_speaker(hit)}{snippet(hit.text, 600)}"
            for n, hit in enumerate(self, 1)
        ]
        return "\n".join(lines) or "Nothing found."

    def _repr_html_(self) -> str:
        rows = [(h.place, str(h.day or ""), f"{h.score:.2f}", _speaker(h) + h.text) for h in self]
        return _table(("Place", "Date", "Score", "Text"), rows)


class PromptReport:
    """What one prompt held, layer by layer."""

    def __init__(self, contents: Contents, store: Store, refused: Sequence[Refusal] = ()) -> None:
        self.tokens, self.budget, self.layers = contents
        self.refused = list(refused)
        """The changes to the notes that were refused after this prompt's reply."""
        sources = {item.source for layer in self.layers for item in layer.items if item.source}
        self._origins = dict(_cited_messages(store, sources))

    def __str__(self) -> str:
        lines = [f"The last prompt held {self.tokens:,} of {self.budget:,} tokens."]
        for layer in self.layers:
            lines.append(f"{layer.name}: {counted(layer.tokens, 'token')}")
            for item in layer.items:
                score = "" if item.score is None else f"score {item.score:.2f}"
                lines.append(
                    "  " + "  ".join(filter(None, [item.place, score, snippet(item.text)]))
                )
                lines += [f"    from {self._origin(item)}"] if item.source else []
            lines += [f"  left out: {layer.left_out}"] if layer.left_out else []
        if self.refused:
            lines += ["Refused after the reply:", *(f"  {each}" for each in self.refused)]
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        rows = []
        for layer in self.layers:
            left_out = layer.left_out and f"Left out: {layer.left_out}"
            rows.append((layer.name, str(layer.tokens), "", "", left_out, ""))
            for item in layer.items:
                score = "" if item.score is None else f"{item.score:.2f}"
                text = snippet(item.text, 300)
                rows.append(("", "", item.place, score, text, self._origin(item)))
        rows.append(("Total", f"{self.tokens} of {self.budget}", "", "", "", ""))
        rows += [("Refused", "", "", "", str(each), "") for each in self.refused]
        return _table(("Layer", "Tokens", "Place", "Score", "Text", "Source"), rows)

    def _origin(self, item: ReportItem) -> str:
        if not item.source:
            return ""
        return self._origins.get(item.source, f"message {item.source}, which is no longer stored")


def _cited_messages(store: Store, sources: set[str]) -> Iterator[tuple[str, str]]:
    """The messages that notes cite, reading each session once, and no further than needed."""
    for folder, missing in cited_sessions(sources).items():
        for stored in Transcript(store, folder).backwards():
            if (source := layout.source_of(folder, message_key(stored.message))) in missing:
                yield source, f"{stored.path}:{stored.line} “{snippet(stored.message.content)}”"
                missing.remove(source)
            if not missing:
                break


def _speaker(hit: Hit) -> str:
    return f"{snippet(who)}: " if (who := hit.speaker or hit.role) else ""


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    from html import escape

    def row(tag: str, cells: Sequence[str]) -> str:
        left = f'<{tag} style="text-align: left">'
        return f"<tr>{''.join(f'{left}{escape(printable(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    # The classes keep a notebook from reading the text between two `$` as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{row("th", columns)}{body}</table>'
