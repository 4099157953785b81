"""Convert a Llama checkpoint to CTranslate2's int8 format.

The result stands alone: it carries the tokenizer and the chat template, so the checkpoint can go.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec
from ctranslate2.specs.model_spec import visit_spec

from context_agent.models.embedded.chat_format import ChatFormat
from context_agent.models.embedded.checkpoint import LlamaConfig, Weights, read_config
from context_agent.models.embedded.sources import SETTINGS_FILES

FORMAT = "ctranslate2-int8-2"
"""Names the result in the cache. Raise its number whenever `convert` writes something different."""

WEIGHTS_FOLDER = "ctranslate2"


def convert(checkpoint: Path, target: Path) -> None:
    config = read_config(checkpoint)
    ChatFormat(checkpoint)  # Refuses a bad tokenizer or template before the slow part.
    spec = _empty_spec(config)
    _fill_decoder(spec.decoder, config, Weights(checkpoint))
    spec.config.bos_token = spec.config.eos_token = "0"
    save_quantised(spec, config.vocab_size, config.rms_norm_eps, target)
    for name in SETTINGS_FILES:
        if (checkpoint / name).exists():
            shutil.copyfile(checkpoint / name, target / name)


def save_quantised(spec: Any, vocab_size: int, norm_epsilon: float, target: Path) -> None:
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


def _empty_spec(config: LlamaConfig) -> Any:
    return TransformerDecoderModelSpec.from_config(
        config.num_hidden_layers,
        config.num_attention_heads,
        num_heads_kv=config.kv_heads,
        head_dim=config.head_size,
        activation=Activation.SWISH,
        ffn_glu=True,
        pre_norm=True,
        rms_norm=True,
        rotary_dim=0,  # 0 rotates the whole head
        rotary_interleave=False,
        rotary_base=config.rope_theta,
    )


def _fill_decoder(decoder: Any, config: LlamaConfig, weights: Weights) -> None:
    table = (config.vocab_size, config.hidden_size)
    decoder.scale_embeddings = False
    decoder.embeddings.weight = weights.take("model.embed_tokens", *table)
    decoder.projection.weight = (
        decoder.embeddings.weight if config.tie_word_embeddings else weights.take("lm_head", *table)
    )
    decoder.layer_norm.gamma = weights.take("model.norm", config.hidden_size)
    for number, layer in enumerate(decoder.layer):
        _fill_attention(layer.self_attention, f"model.layers.{number}", config, weights)
        _fill_feed_forward(layer.ffn, f"model.layers.{number}", config, weights)


def _fill_attention(attention: Any, layer: str, config: LlamaConfig, weights: Weights) -> None:
    width = config.hidden_size
    queries = config.num_attention_heads * config.head_size
    keys = config.kv_heads * config.head_size
    attention.layer_norm.gamma = weights.take(f"{layer}.input_layernorm", width)
    attention.linear[0].weight = np.concatenate(
        [
            weights.take(f"{layer}.self_attn.q_proj", queries, width),
            weights.take(f"{layer}.self_attn.k_proj", keys, width),
            weights.take(f"{layer}.self_attn.v_proj", keys, width),
        ]
    )
    attention.linear[1].weight = weights.take(f"{layer}.self_attn.o_proj", width, queries)


def _fill_feed_forward(ffn: Any, layer: str, config: LlamaConfig, weights: Weights) -> None:
    width, inner = config.hidden_size, config.intermediate_size
    ffn.layer_norm.gamma = weights.take(f"{layer}.post_attention_layernorm", width)
    ffn.linear_0.weight = weights.take(f"{layer}.mlp.gate_proj", inner, width)
    ffn.linear_0_noact.weight = weights.take(f"{layer}.mlp.up_proj", inner, width)
    ffn.linear_1.weight = weights.take(f"{layer}.mlp.down_proj", width, inner)
