"""A tiny random Llama on disk. Importing this skips the test module without the local extra."""

import json

import numpy as np
import pytest

for package in ("ctranslate2", "huggingface_hub", "jinja2", "tokenizers"):
    pytest.importorskip(package, reason="needs the local extra")
safetensors = pytest.importorskip("safetensors", reason="needs the local extra")

START, END = 256, 257
HELLO = [{"role": "user", "content": "Hello"}]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CONFIG = {
    "model_type": "llama",
    "vocab_size": 264,  # More than the tokenizer has, as in models that pad their tables.
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
    "rms_norm_eps": 0.1,  # Large, so that ignoring it shows.
    "rope_theta": 50.0,
    "tie_word_embeddings": False,
}


def write_llama(folder, dtype="float32", shards=1, template=TEMPLATE, seed=0, **settings):
    """Write the model, and return its weights."""
    folder.mkdir(exist_ok=True)
    config = CONFIG | settings
    weights = random_weights(config, np.random.default_rng(seed))
    write_json(folder / "config.json", config)
    write_json(folder / "tokenizer.json", byte_tokenizer())
    write_json(
        folder / "tokenizer_config.json",
        {"chat_template": template, "eos_token": {"content": "<|im_end|>"}},
    )
    if shards == 1:
        write_weights(folder / "model.safetensors", weights, dtype)
        return weights
    homes = {name: f"model-{n % shards}.safetensors" for n, name in enumerate(weights)}
    write_json(folder / "model.safetensors.index.json", {"weight_map": homes})
    for file in set(homes.values()):
        write_weights(folder / file, {k: v for k, v in weights.items() if homes[k] == file}, dtype)
    return weights


def write_json(path, content):
    path.write_text(json.dumps(content))


def random_weights(config, random):
    width, inner = config["hidden_size"], config["intermediate_size"]
    head = config.get("head_dim", 16)
    queries, keys = config["num_attention_heads"] * head, config["num_key_value_heads"] * head
    shapes = {"model.embed_tokens": (config["vocab_size"], width), "model.norm": (width,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = shapes["model.embed_tokens"]
    for layer in range(config["num_hidden_layers"]):
        for module, shape in {
            "input_layernorm": (width,),
            "self_attn.q_proj": (queries, width),
            "self_attn.k_proj": (keys, width),
            "self_attn.v_proj": (keys, width),
            "self_attn.o_proj": (width, queries),
            "post_attention_layernorm": (width,),
            "mlp.gate_proj": (inner, width),
            "mlp.up_proj": (inner, width),
            "mlp.down_proj": (width, inner),
        }.items():
            shapes[f"model.layers.{layer}.{module}"] = shape
    return {
        f"{name}.weight": random.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def write_weights(path, weights, dtype):
    stored = {
        name: (w.view(np.uint32) >> 16).astype("<u2") if dtype == "bfloat16" else w.astype(dtype)
        for name, w in weights.items()
    }
    specs = {
        name: safetensors.TensorSpec(
            dtype=dtype, shape=w.shape, data_ptr=w.ctypes.data, data_len=w.nbytes
        )
        for name, w in stored.items()
    }
    safetensors.serialize_file(specs, path)


def byte_tokenizer():
    """Each byte is the token of its own value. One control token is not flagged as special."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    vocab = {chr(byte): byte for byte in visible} | {chr(256 + n): b for n, b in enumerate(hidden)}
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": START, "content": "<|im_start|>", "special": False, **flags},
            {"id": END, "content": "<|im_end|>", "special": True, **flags},
        ],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }
