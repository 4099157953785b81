"""Read a Llama or BERT model from a folder in Hugging Face's layout, without torch.

What cannot be computed faithfully is refused by name: a model that ran with one of its settings
ignored would write fluent nonsense.
"""

import json
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

from context_agent.errors import ArgumentError

_LLAMA = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_type": "default",
    "rope_interleaved": False,
    "partial_rotary_factor": 1,
    "quantization_config": None,
}
_BERT = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def read_file(path: Path, parse: Callable[[Path], Any]) -> Any:
    try:
        return parse(path)
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise ArgumentError(f"Cannot read the model's {path}: {error}") from error


def read_json(path: Path, *, optional: bool = False) -> Any:
    if optional and not path.exists():
        return {}
    return read_file(path, lambda file: json.loads(file.read_bytes()))


def read_llama_config(folder: Path) -> SimpleNamespace:
    settings = read_json(folder / "config.json")
    # Newer files move rope_theta and the scaling into rope_parameters.
    for rope in filter(None, map(settings.get, ("rope_parameters", "rope_scaling"))):
        settings |= {"rope_type": rope.get("type")} | rope
    defaults = {"max_position_embeddings": 2048, "rms_norm_eps": 1e-6, "rope_theta": 10_000}
    config = _config(defaults | {"tie_word_embeddings": False} | settings, _LLAMA, folder)
    heads = config.num_attention_heads
    config.kv_heads = settings.get("num_key_value_heads") or heads
    config.head_size = settings.get("head_dim") or config.hidden_size // heads
    return config


def read_bert_config(folder: Path) -> SimpleNamespace:
    defaults = {"max_position_embeddings": 512, "layer_norm_eps": 1e-12}
    return _config(defaults | read_json(folder / "config.json"), _BERT, folder)


def unsupported(folder: Path, setting: str, value: object) -> ArgumentError:
    return ArgumentError(
        f"The model in {folder} has {setting} = {value!r}, which the embedded engine does not "
        "support. Serve it with Ollama or llama-server instead."
    )


def _config(settings: dict[str, Any], supported: dict[str, Any], folder: Path) -> SimpleNamespace:
    settings.setdefault("model_type", "unnamed")
    for key, value in supported.items():
        if settings.get(key) not in (None, value):
            raise unsupported(folder, key, settings[key])
    return SimpleNamespace(**settings)


class Weights:
    """A checkpoint's tensors. Each can be taken once, so that no second copy stays in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder, whole = folder, folder / "model.safetensors"
        shards = read_json(folder / "model.safetensors.index.json", optional=True).get("weight_map")
        paths = [whole] if whole.exists() or not shards else {folder / n for n in shards.values()}
        self._tensors: dict[str, Any] = {}
        for path in paths:
            self._tensors.update(read_file(path, _tensors_in))

    def take(self, name: str, part: str = "weight") -> NDArray[np.float32]:
        """The weight or bias of the module `name`, as float32."""
        tensor = self._tensors.pop(f"{name}.{part}")
        if (kind := tensor["dtype"]) not in _STORED_AS:
            raise unsupported(self._folder, f"the type of {name}", kind)
        values = np.frombuffer(tensor["data"], _STORED_AS[kind]).reshape(tensor["shape"])
        if kind == "BF16":  # NumPy lacks the type, which is a float32's upper half
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32)


def _tensors_in(path: Path) -> Any:
    return safetensors.deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
