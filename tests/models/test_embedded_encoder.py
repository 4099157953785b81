"""A converted encoder computes what its checkpoint describes, or is refused by name."""

import math

import numpy as np
import pytest

from context_agent.errors import ArgumentError
from context_agent.models.embeddings import resolve_embedder
from context_agent.recall.semantic.embedder import unit
from tests.models.embedded_fixtures import byte_tokenizer, write_json, write_weights

WIDTH, INNER, HEADS, LAYERS, LONGEST = 64, 96, 4, 2, 32
CONFIG = {
    "model_type": "bert",
    "vocab_size": 258,
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "max_position_embeddings": LONGEST,
}
LINEAR = {
    **{f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")},
    "attention.output.dense": (WIDTH, WIDTH),
    "intermediate.dense": (INNER, WIDTH),
    "output.dense": (WIDTH, INNER),
}


def write_bert(folder, files=None, **settings):
    chance, weights = np.random.default_rng(0), {}
    for name, rows in {"word": 258, "token_type": 2, "position": LONGEST}.items():
        weights[f"embeddings.{name}_embeddings.weight"] = chance.normal(0, 1, (rows, WIDTH))
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for n in range(LAYERS):
        norms = dict.fromkeys(["attention.output.LayerNorm", "output.LayerNorm"], (WIDTH,))
        shapes |= {f"encoder.layer.{n}.{name}": shape for name, shape in (LINEAR | norms).items()}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = chance.normal(len(shape) == 1, 0.15, shape)
        weights[f"{name}.bias"] = chance.normal(0, 0.2, shape[0])
    (folder / "1_Pooling").mkdir(parents=True)
    write_weights(folder / "model.safetensors", weights, "float32")
    given = {"config.json": CONFIG | settings, "tokenizer.json": byte_tokenizer()}
    for name, content in (given | (files or {})).items():
        write_json(folder / name, content)
    return weights


def reference_states(weights, text):
    """BERT's forward pass, written out."""

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    tokens = list(text.encode())
    places = {"word": tokens, "token_type": 0, "position": slice(len(tokens))}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in places.items())
    x = norm(x, "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        q, k, v = (
            linear(x, f"{layer}.attention.self.{part}").reshape(len(x), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
        mixed = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        h = linear(x, f"{layer}.intermediate.dense")
        h = h * (1 + np.vectorize(math.erf)(h / math.sqrt(2))) / 2
        x = norm(x + linear(h, f"{layer}.output.dense"), f"{layer}.output")
    return x


def test_texts_of_any_length_get_the_mean_of_their_tokens(tmp_path):
    weights, texts = write_bert(tmp_path), ["Hi", "The quick brown fox jumps over", "Lazy dogs"]
    found = resolve_embedder(f"local:{tmp_path}").embed_documents(texts)
    expected = np.array([reference_states(weights, text).mean(0) for text in texts])
    assert np.linalg.norm(unit(found) - unit(expected), axis=1).max() < 0.05


@pytest.mark.parametrize(
    "files",
    [
        {"sentence_bert_config.json": {"max_seq_length": 12}},
        {"tokenizer_config.json": {"model_max_length": 12}},
    ],
)
def test_a_text_past_the_models_length_is_read_whole_in_parts(tmp_path, files):
    weights = write_bert(tmp_path, files)
    found = resolve_embedder(f"local:{tmp_path}").embed_documents(
        ["Sleeping foxgloves", "[1.5, 20.25, 3] ok"]
    )
    halves = [reference_states(weights, text).mean(0) for text in ("Sleeping", " foxgloves")]
    expected = np.array([sum(halves), reference_states(weights, " ok").mean(0)])
    assert np.linalg.norm(unit(found) - unit(expected), axis=1).max() < 0.05


@pytest.mark.parametrize(
    "pooling",
    [{"pooling_mode_cls_token": True}, {"pooling_mode": "cls"}, {"pooling_mode": ["cls"]}],
)
def test_the_models_own_pooling_and_prompt_are_used(tmp_path, pooling):
    files = {
        "1_Pooling/config.json": pooling,
        "config_sentence_transformers.json": {"prompts": {"query": "query: "}},
    }
    weights = write_bert(tmp_path, files)
    found = resolve_embedder(f"local:{tmp_path}").embed_query("Lazy dogs")
    expected = reference_states(weights, "query: Lazy dogs")[0]
    assert np.linalg.norm(unit(found) - unit(expected)) < 0.05


@pytest.mark.parametrize(
    ("files", "settings", "named"),
    [
        ({}, {"model_type": "mpnet"}, "mpnet"),
        ({}, {"hidden_act": "relu"}, "hidden_act"),
        ({"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}, {}, "max_tokens"),
        ({"1_Pooling/config.json": {"pooling_mode": ["mean", "max"]}}, {}, "'max'"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, {}, "Dense"),
    ],
)
def test_what_cannot_be_computed_faithfully_is_refused(tmp_path, files, settings, named):
    write_bert(tmp_path, files, **settings)
    with pytest.raises(ArgumentError, match=named):
        resolve_embedder(f"local:{tmp_path}").embed_query("Hi")
