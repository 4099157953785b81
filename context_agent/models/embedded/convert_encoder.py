"""Convert a BERT sentence encoder, as sentence-transformers saves it, to CTranslate2's format."""

import json
import shutil
from pathlib import Path
from typing import Any, Literal

import numpy as np
from ctranslate2.specs import Activation, TransformerEncoderModelSpec, TransformerEncoderSpec
from ctranslate2.specs.common_spec import EmbeddingsMerge
from pydantic import BaseModel

from context_agent.errors import ArgumentError
from context_agent.models.embedded.checkpoint import (
    BertConfig,
    Weights,
    read_bert_config,
    read_json,
)
from context_agent.models.embedded.convert import save_quantised

FORMAT = "ctranslate2-encoder-int8-2"
"""Names the result in the cache. Raise its number whenever `convert` writes something different."""

SETTINGS_FILE = "encoder.json"

_SUPPORTED_MODULES = {"Transformer", "Pooling", "Normalize"}
_POOLINGS: dict[str, Literal["mean", "first"]] = {
    "mean": "mean",
    "cls": "first",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_cls_token": "first",
}


class EncoderSettings(BaseModel, frozen=True):
    """How a text is given to the model, and how its tokens' vectors become one."""

    pooling: Literal["mean", "first"]
    max_tokens: int
    query_prefix: str
    document_prefix: str


def convert(checkpoint: Path, target: Path) -> None:
    config = read_bert_config(checkpoint)
    settings = _read_settings(checkpoint, config)
    if not (checkpoint / "tokenizer.json").exists():
        raise ArgumentError(f"The model in {checkpoint} has no tokenizer.json.")
    encoder = TransformerEncoderSpec(
        config.num_hidden_layers,
        config.num_attention_heads,
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    weights = Weights(checkpoint)
    _fill_embeddings(encoder, config, weights)
    for number, layer in enumerate(encoder.layer):
        _fill_layer(layer, f"encoder.layer.{number}", config, weights)
    spec = TransformerEncoderModelSpec(encoder)
    save_quantised(spec, config.vocab_size, config.layer_norm_eps, target)
    shutil.copyfile(checkpoint / "tokenizer.json", target / "tokenizer.json")
    (target / SETTINGS_FILE).write_text(settings.model_dump_json(), encoding="utf-8")


def _read_settings(checkpoint: Path, config: BertConfig) -> EncoderSettings:
    def optional(name: str) -> dict[str, Any]:
        return read_json(checkpoint / name) if (checkpoint / name).exists() else {}

    _check_modules(checkpoint / "modules.json")
    pooling = optional("1_Pooling/config.json") or {"pooling_mode": "mean"}
    # Before 5.4, sentence-transformers saved a flag for each mode, and the length by itself.
    flags = [key for key, is_on in pooling.items() if key.startswith("pooling_mode_") and is_on]
    named = pooling.get("pooling_mode", flags)
    modes = list(map(str, named if isinstance(named, list) else [named]))
    if len(modes) != 1 or modes[0] not in _POOLINGS:
        raise ArgumentError(
            f"The embedded encoder pools by the mean or the first token, and {checkpoint} "
            f"asks for {modes}."
        )
    longest = config.max_position_embeddings
    stated = optional("sentence_bert_config.json").get("max_seq_length")
    stated = stated or optional("tokenizer_config.json").get("model_max_length") or longest
    prompts = optional("config_sentence_transformers.json").get("prompts") or {}
    return EncoderSettings(
        pooling=_POOLINGS[modes[0]],
        max_tokens=min(stated, longest),
        query_prefix=prompts.get("query", ""),
        document_prefix=prompts.get("document") or prompts.get("passage", ""),
    )


def _check_modules(path: Path) -> None:
    """A further layer, such as a dense one, would be left out and the vectors would be wrong."""
    if not path.exists():
        return
    try:
        names = {module["type"].rpartition(".")[2] for module in json.loads(path.read_bytes())}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ArgumentError(f"Cannot read the model's {path}: {error!r}") from error
    if unsupported := ", ".join(sorted(names - _SUPPORTED_MODULES)):
        raise ArgumentError(f"The embedded encoder does not support {unsupported}, set in {path}.")


def _fill_embeddings(encoder: Any, config: BertConfig, weights: Weights) -> None:
    def table(name: str, rows: int) -> Any:
        return weights.take(f"embeddings.{name}_embeddings", rows, config.hidden_size)

    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = table("word", config.vocab_size)
    encoder.embeddings[1].weight = table("token_type", config.type_vocab_size)
    encoder.position_encodings.encodings = table("position", config.max_position_embeddings)
    _fill_norm(encoder.layernorm_embedding, "embeddings.LayerNorm", config, weights)


def _fill_layer(layer: Any, name: str, config: BertConfig, weights: Weights) -> None:
    def fill(linear: Any, modules: list[str], rows: int, columns: int) -> None:
        paths = [f"{name}.{module}" for module in modules]
        linear.weight = np.concatenate([weights.take(path, rows, columns) for path in paths])
        linear.bias = np.concatenate([weights.take(path, rows, part="bias") for path in paths])

    width, inner, attention = config.hidden_size, config.intermediate_size, layer.self_attention
    projections = [f"attention.self.{part}" for part in ("query", "key", "value")]
    fill(attention.linear[0], projections, width, width)
    fill(attention.linear[1], ["attention.output.dense"], width, width)
    _fill_norm(attention.layer_norm, f"{name}.attention.output.LayerNorm", config, weights)
    fill(layer.ffn.linear_0, ["intermediate.dense"], inner, width)
    fill(layer.ffn.linear_1, ["output.dense"], width, inner)
    _fill_norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm", config, weights)


def _fill_norm(norm: Any, name: str, config: BertConfig, weights: Weights) -> None:
    norm.gamma = weights.take(name, config.hidden_size)
    norm.beta = weights.take(name, config.hidden_size, part="bias")
