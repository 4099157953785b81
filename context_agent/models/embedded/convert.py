"""Convert a Llama model or a BERT sentence encoder to CTranslate2's int8 format.

The result stands alone: it carries the tokenizer and the settings, so the checkpoint can go. Raise
the number of a `Format` whenever its function writes something different.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import EmbeddingsMerge
from ctranslate2.specs.model_spec import index_spec, visit_spec
from tokenizers import Tokenizer

from context_agent.models.embedded.cache import SETTINGS_FILES, Format
from context_agent.models.embedded.chat_format import ChatFormat
from context_agent.models.embedded.checkpoint import (
    Weights,
    read_bert_config,
    read_file,
    read_json,
    read_llama_config,
    unsupported,
)

WEIGHTS_FOLDER, ENCODER_SETTINGS = "ctranslate2", "encoder.json"

# Each of CTranslate2's modules in a layer, with those of the checkpoint that are stacked in it.
_LLAMA_LAYER = {
    "self_attention/layer_norm": ["input_layernorm"],
    "self_attention/linear_0": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "self_attention/linear_1": ["self_attn.o_proj"],
    "ffn/layer_norm": ["post_attention_layernorm"],
    "ffn/linear_0": ["mlp.gate_proj"],
    "ffn/linear_0_noact": ["mlp.up_proj"],
    "ffn/linear_1": ["mlp.down_proj"],
}
_BERT_LAYER = {
    "self_attention/linear_0": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "self_attention/linear_1": ["attention.output.dense"],
    "self_attention/layer_norm": ["attention.output.LayerNorm"],
    "ffn/linear_0": ["intermediate.dense"],
    "ffn/linear_1": ["output.dense"],
    "ffn/layer_norm": ["output.LayerNorm"],
}
_POOLINGS = {
    **dict.fromkeys(["mean", "pooling_mode_mean_tokens"], "mean"),
    **dict.fromkeys(["cls", "pooling_mode_cls_token"], "first"),
}


def _convert_llama(checkpoint: Path, target: Path) -> None:
    config = read_llama_config(checkpoint)
    ChatFormat(checkpoint)  # refuses a bad tokenizer or template before the slow part
    spec = specs.TransformerDecoderModelSpec.from_config(
        config.num_hidden_layers,
        config.num_attention_heads,
        num_heads_kv=config.kv_heads,
        head_dim=config.head_size,
        activation=specs.Activation.SWISH,
        ffn_glu=True,
        pre_norm=True,
        rms_norm=True,
        rotary_dim=0,  # 0 rotates the whole head
        rotary_interleave=False,
        rotary_base=float(config.rope_theta),
    )
    decoder, weights = spec.decoder, Weights(checkpoint)
    decoder.scale_embeddings = False
    decoder.embeddings.weight = table = weights.take("model.embed_tokens")
    decoder.projection.weight = table if config.tie_word_embeddings else weights.take("lm_head")
    decoder.layer_norm.gamma = weights.take("model.norm")
    for number, layer in enumerate(decoder.layer):
        for module, names in _LLAMA_LAYER.items():
            _fill(layer, module, [f"model.layers.{number}.{name}" for name in names], weights)
    spec.config.bos_token = spec.config.eos_token = "0"
    _save(spec, config.vocab_size, config.rms_norm_eps, target)
    for name in SETTINGS_FILES:
        if (checkpoint / name).exists():
            shutil.copyfile(checkpoint / name, target / name)


def _convert_bert(checkpoint: Path, target: Path) -> None:
    config = read_bert_config(checkpoint)
    settings = _encoder_settings(checkpoint, config.max_position_embeddings)
    read_file(checkpoint / "tokenizer.json", Tokenizer.from_file)
    encoder = specs.TransformerEncoderSpec(
        config.num_hidden_layers,
        config.num_attention_heads,
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    weights = Weights(checkpoint)
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights.take("embeddings.word_embeddings")
    encoder.embeddings[1].weight = weights.take("embeddings.token_type_embeddings")
    encoder.position_encodings.encodings = weights.take("embeddings.position_embeddings")
    _fill(encoder, "layernorm_embedding", ["embeddings.LayerNorm"], weights, has_bias=True)
    for number, layer in enumerate(encoder.layer):
        for module, names in _BERT_LAYER.items():
            paths = [f"encoder.layer.{number}.{name}" for name in names]
            _fill(layer, module, paths, weights, has_bias=True)
    spec = specs.TransformerEncoderModelSpec(encoder)
    _save(spec, config.vocab_size, config.layer_norm_eps, target)
    shutil.copyfile(checkpoint / "tokenizer.json", target / "tokenizer.json")
    (target / ENCODER_SETTINGS).write_text(json.dumps(settings), encoding="utf-8")


LLAMA = Format("ctranslate2-int8-2", read_llama_config, _convert_llama)
BERT = Format("ctranslate2-encoder-int8-2", read_bert_config, _convert_bert)


def _encoder_settings(checkpoint: Path, longest: int) -> dict[str, Any]:
    """How sentence-transformers gives a text to the model, and makes one vector of its tokens'."""

    def optional(name: str) -> Any:
        return read_json(checkpoint / name, optional=True)

    # A further layer, such as a dense one, would be left out and the vectors would be wrong.
    modules = {module["type"].rpartition(".")[2] for module in optional("modules.json")}
    if further := modules - {"Transformer", "Pooling", "Normalize"}:
        raise unsupported(checkpoint, "modules", sorted(further))
    pooling = optional("1_Pooling/config.json") or {"pooling_mode": "mean"}
    # Before 5.4, sentence-transformers saved a flag for each mode, and the length by itself.
    flags = [key for key, is_on in pooling.items() if key.startswith("pooling_mode_") and is_on]
    named = pooling.get("pooling_mode", flags)
    if (mode := named if isinstance(named, str) else "+".join(named)) not in _POOLINGS:
        raise unsupported(checkpoint, "pooling_mode", named)
    stated = optional("sentence_bert_config.json").get("max_seq_length")
    stated = stated or optional("tokenizer_config.json").get("model_max_length") or longest
    prompts = optional("config_sentence_transformers.json").get("prompts") or {}
    return {
        "pooling": _POOLINGS[mode],
        "max_tokens": min(stated, longest),
        "query_prefix": prompts.get("query", ""),
        "document_prefix": prompts.get("document") or prompts.get("passage", ""),
    }


def _fill(
    parent: Any, path: str, names: list[str], weights: Weights, *, has_bias: bool = False
) -> None:
    module = index_spec(parent, path)
    weight, bias = ("gamma", "beta") if "norm" in path else ("weight", "bias")
    setattr(module, weight, np.concatenate([weights.take(name) for name in names]))
    if has_bias:
        setattr(module, bias, np.concatenate([weights.take(name, "bias") for name in names]))


def _save(spec: Any, vocab_size: int, norm_epsilon: float, target: Path) -> None:
    # The model is passed ids, so each token is simply named by its id.
    spec.register_vocabulary([str(token) for token in range(vocab_size)])
    spec.config.unk_token, spec.config.layer_norm_epsilon = "0", norm_epsilon
    visit_spec(spec, _quantise)
    spec.validate()
    spec.optimize()
    (target / WEIGHTS_FOLDER).mkdir()
    spec.save(str(target / WEIGHTS_FOLDER))


def _quantise(module: Any, name: str, values: Any) -> None:
    """Round a matrix to int8, each row scaled so that no two neighbours add up to more than 128.

    An x86 processor without VNNI multiplies neighbours by inputs of up to 255, and adds them in 16
    bits. CTranslate2's own rounding lets that overflow, and some models then write nonsense.
    """
    if name.endswith("/weight") and hasattr(module, "weight_scale"):
        pairs = values[:, 1:] + values[:, :-1]
        largest = np.maximum(abs(values).max(axis=1), abs(pairs).max(axis=1))
        module.weight_scale = 127 / np.maximum(largest, np.float32(1e-12))
        module.weight = np.rint(values * module.weight_scale[:, None]).astype(np.int8)
