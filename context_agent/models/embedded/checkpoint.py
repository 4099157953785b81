"""Read a Llama or BERT model from a folder in Hugging Face's layout, without torch.

What cannot be computed faithfully is refused by name: a model that ran with one of its settings
ignored would write fluent nonsense.
"""

import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from context_agent.errors import ArgumentError

_ONLY_SUPPORTED = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_interleaved": False,
    "partial_rotary_factor": 1,
    "quantization_config": None,
}
_ONLY_SUPPORTED_IN_BERT = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}

Config = TypeVar("Config", bound=BaseModel)


class _Config(BaseModel, frozen=True):
    """The settings of config.json that shape the computation, with the format's defaults."""

    vocab_size: PositiveInt
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt


class LlamaConfig(_Config, frozen=True):
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    max_position_embeddings: PositiveInt = 2048
    rms_norm_eps: PositiveFloat = 1e-6
    rope_theta: PositiveFloat = 10_000
    tie_word_embeddings: bool = False

    @property
    def kv_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads


class BertConfig(_Config, frozen=True):
    max_position_embeddings: PositiveInt = 512
    type_vocab_size: PositiveInt = 2
    layer_norm_eps: PositiveFloat = 1e-12


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ArgumentError(f"Cannot read the model's {path}: {error}") from error
    if not isinstance(content, dict):
        raise ArgumentError(f"The model's {path} does not hold a JSON object.")
    return content


def read_config(folder: Path) -> LlamaConfig:
    path = folder / "config.json"
    settings = read_json(path)
    if (kind := settings.get("model_type")) != "llama":
        raise ArgumentError(
            f"{path} describes a {kind!r} model, and the embedded engine runs only the 'llama' "
            "architecture. Serve this model with Ollama or llama-server instead."
        )
    # Newer files move rope_theta and the scaling into rope_parameters.
    for key in ("rope_scaling", "rope_parameters"):
        rope = settings.get(key) or {}
        scaling = rope.get("rope_type", rope.get("type")) if isinstance(rope, dict) else "?"
        if scaling not in (None, "default"):
            raise _unsupported(path, key, rope)
        settings |= rope
    return _validated(LlamaConfig, settings, _ONLY_SUPPORTED, path)


def read_bert_config(folder: Path) -> BertConfig:
    path = folder / "config.json"
    settings = read_json(path)
    if (kind := settings.get("model_type")) != "bert":
        raise ArgumentError(
            f"{path} describes a {kind!r} model, and the embedded encoder runs only the 'bert' "
            "architecture. Serve this model with Ollama, or pass a LangChain Embeddings."
        )
    return _validated(BertConfig, settings, _ONLY_SUPPORTED_IN_BERT, path)


def _validated(
    kind: type[Config], settings: dict[str, Any], only_supported: dict[str, Any], path: Path
) -> Config:
    for key, supported in only_supported.items():
        if settings.get(key) not in (None, supported):
            raise _unsupported(path, key, settings[key])
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise ArgumentError(f"The model's {path} is unusable ({faults}).") from error


def _unsupported(path: Path, key: str, value: object) -> ArgumentError:
    return ArgumentError(f"The embedded engine does not support {key} = {value!r}, set in {path}.")


class Weights:
    """A checkpoint's tensors. Each can be taken once, so that no second copy stays in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tensors: dict[str, Any] = {}
        for path in _weight_files(folder):
            try:
                tensors = safetensors.deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
            except (OSError, safetensors.SafetensorError) as error:
                raise ArgumentError(f"Cannot read the weights in {path}: {error}") from error
            self._tensors.update(tensors)

    def take(self, name: str, *shape: int, part: str = "weight") -> NDArray[np.float32]:
        """The weight or bias of the module `name` as float32, which must have this shape."""
        tensor = self._tensors.pop(f"{name}.{part}", None)
        subject = f"The tensor {name}.{part} in {self._folder}"
        if tensor is None:
            raise ArgumentError(f"{subject} is missing.")
        if tensor["dtype"] not in _STORED_AS:
            raise ArgumentError(f"{subject} is {tensor['dtype']}, not {' or '.join(_STORED_AS)}.")
        if (found := tuple(tensor["shape"])) != shape:
            raise ArgumentError(f"{subject} has shape {found}, but config.json implies {shape}.")
        values = np.frombuffer(tensor["data"], _STORED_AS[tensor["dtype"]]).reshape(shape)
        if tensor["dtype"] == "BF16":  # NumPy lacks the type, which is a float32's upper half
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32)


def _weight_files(folder: Path) -> list[Path]:
    if (whole := folder / "model.safetensors").exists():
        return [whole]
    if (index := folder / "model.safetensors.index.json").exists():
        shards = set(read_json(index).get("weight_map", {}).values())
        return [folder / name for name in sorted(shards)]
    raise ArgumentError(
        f"{folder} holds neither {whole.name} nor {index.name}. "
        "The embedded engine reads weights in the safetensors format only."
    )
