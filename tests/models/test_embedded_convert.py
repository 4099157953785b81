"""A converted model computes what its checkpoint describes, or is refused by name."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from context_agent.errors import ArgumentError
from context_agent.models.local import load_engine
from tests.models.embedded_fixtures import CONFIG, write_json, write_llama, write_weights

TOKENS = list(b"The quick brown fox jumps")
TOLERANCE = 0.08
"""Rounding the weights to int8 accounts for about half of this."""


def reference_logits(weights, config, tokens):
    """Llama's forward pass, written out."""
    heads, groups = config["num_attention_heads"], config["num_key_value_heads"]

    def norm(x, name):
        spread = np.sqrt((x**2).mean(-1, keepdims=True) + config["rms_norm_eps"])
        return x / spread * weights[f"{name}.weight"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T

    def split(x, count):
        return x.reshape(len(tokens), count, -1).swapaxes(0, 1).repeat(heads // count, axis=0)

    def rotate(x):
        half = x.shape[-1] // 2
        angles = np.outer(range(len(tokens)), config["rope_theta"] ** (-np.arange(half) / half))
        turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], axis=-1)

    x = weights["model.embed_tokens.weight"][tokens]
    for layer in (f"model.layers.{n}" for n in range(config["num_hidden_layers"])):
        h = norm(x, f"{layer}.input_layernorm")
        q = rotate(split(linear(h, f"{layer}.self_attn.q_proj"), heads))
        k = rotate(split(linear(h, f"{layer}.self_attn.k_proj"), groups))
        v = split(linear(h, f"{layer}.self_attn.v_proj"), groups)
        attention = np.tril(np.exp(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1])))
        mixed = attention / attention.sum(-1, keepdims=True) @ v
        x = x + linear(mixed.swapaxes(0, 1).reshape(len(tokens), -1), f"{layer}.self_attn.o_proj")
        h = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = linear(h, f"{layer}.mlp.gate_proj"), linear(h, f"{layer}.mlp.up_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{layer}.mlp.down_proj")
    head = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return linear(norm(x, "model.norm"), head)


def relative_error(folder, weights, config):
    from ctranslate2 import Generator

    converted = str(load_engine(str(folder)).folder / "ctranslate2")
    model = Generator(converted)
    assert model.compute_type.startswith("int8")
    expected = reference_logits(weights, config, TOKENS)
    found = np.array(model.forward_batch([TOKENS]))[0]
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("storage", "settings"),
    [
        ({}, {}),
        ({"dtype": "bfloat16"}, {"tie_word_embeddings": True}),
        ({"dtype": "float16", "shards": 3}, {}),
        ({}, {"num_key_value_heads": 4}),
        ({}, {"num_key_value_heads": 1}),
        ({}, {"head_dim": 32}),
    ],
    ids=str,
)
def test_the_converted_model_matches_a_plain_forward_pass(tmp_path, storage, settings):
    weights = write_llama(tmp_path / "m", **storage, **settings)
    assert relative_error(tmp_path / "m", weights, CONFIG | settings) < TOLERANCE


def test_it_matches_on_a_processor_whose_sums_have_16_bits(tmp_path):
    """The libraries choose their instructions once, so this takes a process of its own."""
    program = """
import pathlib, sys
from tests.models.test_embedded_convert import CONFIG, relative_error, write_llama
folder = pathlib.Path(sys.argv[1])
print(relative_error(folder, write_llama(folder), CONFIG))
"""
    without_vnni = dict.fromkeys(["MKL_ENABLE_INSTRUCTIONS", "ONEDNN_MAX_CPU_ISA"], "AVX2")
    error = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path / "m"],
        env=os.environ | without_vnni,
        cwd=Path(__file__).parents[2],
    )
    assert float(error) < TOLERANCE


def swap(first, second):
    def fault(spec):
        a, b = first(spec.decoder.layer[-1]), second(spec.decoder.layer[-1])
        for name in {"weight", "gamma"} & vars(a).keys():
            of_a, of_b = getattr(a, name), getattr(b, name)
            setattr(a, name, of_b)
            setattr(b, name, of_a)

    return fault


FAULTS = {
    "gate and up swapped": swap(lambda x: x.ffn.linear_0, lambda x: x.ffn.linear_0_noact),
    "norms swapped": swap(lambda x: x.ffn.layer_norm, lambda x: x.self_attention.layer_norm),
    "embeddings scaled": lambda spec: setattr(spec.decoder, "scale_embeddings", True),
    "epsilon ignored": lambda spec: setattr(spec.config, "layer_norm_epsilon", 1e-6),
    "rotation interleaved": lambda spec: setattr(
        spec.decoder.layer[0].self_attention, "rotary_interleave", True
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_conversion_is_far_outside_the_tolerance(tmp_path, monkeypatch, fault):
    from ctranslate2.specs import TransformerDecoderModelSpec

    validate = TransformerDecoderModelSpec.validate

    def spoil_and_validate(spec):
        FAULTS[fault](spec)
        validate(spec)

    monkeypatch.setattr(TransformerDecoderModelSpec, "validate", spoil_and_validate)
    weights = write_llama(tmp_path / "m")
    assert relative_error(tmp_path / "m", weights, CONFIG) > 2 * TOLERANCE


def test_rope_theta_is_read_from_rope_parameters_too(tmp_path):
    rope = {"rope_type": "default", "rope_theta": 9000.0}
    weights = write_llama(tmp_path / "m", rope_parameters=rope)
    assert relative_error(tmp_path / "m", weights, CONFIG | rope) < TOLERANCE
    assert relative_error(tmp_path / "m", weights, CONFIG) > 0.3


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"model_type": "qwen2"}, "'qwen2'"),
        ({"rope_scaling": {"rope_type": "llama3", "factor": 8}}, "rope_type.*llama3"),
        ({"rope_scaling": {"type": "linear", "factor": 2}}, "rope_type.*linear"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "yarn"),
        ({"rope_scaling": {"type": "yarn"}, "rope_parameters": {"rope_theta": 9}}, "yarn"),
        ({"attention_bias": True}, "attention_bias"),
        ({"hidden_act": "gelu"}, "gelu"),
        ({"quantization_config": {"quant_method": "awq"}}, "awq"),
        ({"dtype": "int8"}, "I8"),
        ({"template": None}, "no chat template"),
        ({"template": "{% if %}"}, "chat template"),
    ],
    ids=str,
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, arguments, named):
    write_llama(tmp_path / "m", **arguments)
    with pytest.raises(ArgumentError, match=named):
        load_engine(str(tmp_path / "m"))


@pytest.mark.parametrize("damage", ["missing", "cut off"])
@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
)
def test_a_damaged_file_is_named(tmp_path, name, damage):
    write_llama(tmp_path / "m")
    path = tmp_path / "m" / name
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ArgumentError, match=name):
        load_engine(str(path.parent))


def test_a_model_that_names_no_architecture_is_not_taken_for_a_llama(tmp_path):
    write_llama(tmp_path / "m")
    write_json(tmp_path / "m/config.json", {k: v for k, v in CONFIG.items() if k != "model_type"})
    with pytest.raises(ArgumentError, match="model_type"):
        load_engine(str(tmp_path / "m"))


def test_a_missing_tensor_is_named(tmp_path):
    weights = write_llama(tmp_path / "m")
    del weights["model.norm.weight"]
    write_weights(tmp_path / "m/model.safetensors", weights, "float32")
    with pytest.raises(ArgumentError, match=r"unusable .*model\.norm\.weight"):
        load_engine(str(tmp_path / "m"))
