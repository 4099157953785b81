"""Write a SmolLM2 checkpoint as a Q8_0 GGUF file, which llama-server reads."""

import gguf

from context_agent.models.embedded.checkpoint import Weights, read_json, read_llama_config

FORMAT = "gguf-q8_0-1"
FILE_NAME = "model.gguf"
Q8_0 = gguf.GGMLQuantizationType.Q8_0


def export(checkpoint, target):
    config = read_llama_config(checkpoint)
    writer = gguf.GGUFWriter(target / FILE_NAME, "llama")
    add_settings(writer, config)
    add_tokenizer(writer, checkpoint)
    for name, values in tensors(config, Weights(checkpoint)):
        if values.ndim == 1:
            writer.add_tensor(f"{name}.weight", values)
        else:
            writer.add_tensor(f"{name}.weight", gguf.quantize(values, Q8_0), raw_dtype=Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_settings(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.kv_heads)
    writer.add_rope_dimension_count(config.head_size)
    writer.add_rope_freq_base(config.rope_theta)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)


def add_tokenizer(writer, checkpoint):
    tokenizer = read_json(checkpoint / "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<|im_end|>"])
    writer.add_add_bos_token(False)


def tensors(config, weights):
    """The embeddings are tied, which GGUF expresses by having no output tensor."""
    yield "token_embd", weights.take("model.embed_tokens")
    yield "output_norm", weights.take("model.norm")
    for layer in range(config.num_hidden_layers):
        for name, module in [
            ("attn_norm", "input_layernorm"),
            ("attn_q", "self_attn.q_proj"),
            ("attn_k", "self_attn.k_proj"),
            ("attn_v", "self_attn.v_proj"),
            ("attn_output", "self_attn.o_proj"),
            ("ffn_norm", "post_attention_layernorm"),
            ("ffn_gate", "mlp.gate_proj"),
            ("ffn_up", "mlp.up_proj"),
            ("ffn_down", "mlp.down_proj"),
        ]:
            values = weights.take(f"model.layers.{layer}.{module}")
            if name in ("attn_q", "attn_k"):
                values = interleave(values, config.head_size)
            yield f"blk.{layer}.{name}", values


def interleave(rows, head_size):
    """llama.cpp rotates neighbouring rows of a head; the checkpoint pairs its two halves."""
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
