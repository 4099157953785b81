"""An embedding model that knows a few subjects, so that no test needs a download."""

import re
import threading
import zlib

import numpy as np
from langchain_core.embeddings import Embeddings

SUBJECTS = (
    "city cities chicago lisbon town",
    "film movie cinema casablanca",
    "pet dog puppy spaniel",
    "diet vegetarian pescatarian",
    "bread loaf sourdough baking",
)
WIDTH = 256


class SubjectEmbeddings(Embeddings):
    """Words of one subject share a direction. Every other word has a faint one of its own."""

    def __init__(self, model="subjects", offset=0.0):
        self.model, self.offset = model, offset
        self.batches, self.queries = [], []
        self.error = None
        self.may_embed = threading.Event()
        self.may_embed.set()

    @property
    def documents(self):
        return [text for batch in self.batches for text in batch]

    def embed_documents(self, texts):
        assert self.may_embed.wait(60)
        if self.error:
            raise self.error
        self.batches.append(texts)
        return list(map(self._vector, texts))

    def embed_query(self, text):
        if self.error:
            raise self.error
        self.queries.append(text)
        return self._vector(text)

    def _vector(self, text):
        vector = np.zeros(WIDTH)
        for word in re.findall(r"\w+", text.lower()):
            subject = next((each for each in SUBJECTS if word in each.split()), None)
            chance = np.random.default_rng(zlib.crc32((subject or word).encode()))
            vector += chance.normal(size=WIDTH) * (4 if subject else 1)
        vector /= max(np.linalg.norm(vector), 1e-9)
        return (vector + self.offset / np.sqrt(WIDTH)).tolist()
