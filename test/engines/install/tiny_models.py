"""tiny_models.py DIR: a dense Qwen3 and one with experts, with random weights and a tokenizer of made-up words."""

import json
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

LAYERS, WIDTH, HEADS, KV_HEADS, HEAD_SIZE, EXPERTS, VOCABULARY = 2, 128, 4, 2, 64, 4, 32768
SPECIAL = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
CHAT_TEMPLATE = "{% for message in messages %}<s> {{ message.content }} </s> {% endfor %}<s>"


def weights(has_experts: bool) -> dict[str, np.ndarray]:
    matrices = {"model.embed_tokens": (VOCABULARY, WIDTH), "lm_head": (VOCABULARY, WIDTH)}
    norms = {"model.norm": WIDTH}
    for layer in (f"model.layers.{index}" for index in range(LAYERS)):
        norms |= {f"{layer}.{name}_layernorm": WIDTH for name in ("input", "post_attention")}
        norms |= {f"{layer}.self_attn.{name}_norm": HEAD_SIZE for name in "qk"}
        for name, heads in {"q": HEADS, "k": KV_HEADS, "v": KV_HEADS}.items():
            matrices[f"{layer}.self_attn.{name}_proj"] = (heads * HEAD_SIZE, WIDTH)
        matrices[f"{layer}.self_attn.o_proj"] = (WIDTH, HEADS * HEAD_SIZE)
        if has_experts:
            matrices[f"{layer}.mlp.gate"] = (EXPERTS, WIDTH)
        for mlp in [f"mlp.experts.{index}" for index in range(EXPERTS)] if has_experts else ["mlp"]:
            matrices |= {f"{layer}.{mlp}.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    random = np.random.default_rng(0)
    tensors = {name: random.standard_normal(shape) * 0.1 for name, shape in matrices.items()}
    tensors |= {name: np.ones(size) for name, size in norms.items()}
    return {f"{name}.weight": tensor.astype("float32") for name, tensor in tensors.items()}


def config(has_experts: bool) -> dict[str, object]:
    experts = dict(
        architectures=["Qwen3MoeForCausalLM"],
        model_type="qwen3_moe",
        num_experts=EXPERTS,
        num_experts_per_tok=2,
        moe_intermediate_size=WIDTH,
        decoder_sparse_step=1,
        mlp_only_layers=[],
        norm_topk_prob=True,
    )
    dense = dict(
        architectures=["Qwen3ForCausalLM"],
        model_type="qwen3",
        hidden_size=WIDTH,
        intermediate_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        num_key_value_heads=KV_HEADS,
        head_dim=HEAD_SIZE,
        vocab_size=VOCABULARY,
        max_position_embeddings=32768,
        rms_norm_eps=1e-6,
        rope_theta=1e4,
        hidden_act="silu",
        tie_word_embeddings=False,
        torch_dtype="float32",
        bos_token_id=1,
        eos_token_id=2,
    )
    return dense | experts if has_experts else dense


def tokenizer() -> Tokenizer:
    words = [*SPECIAL.values(), *(f"w{index}" for index in range(len(SPECIAL), VOCABULARY))]
    made = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, SPECIAL["unk_token"]))
    made.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    made.add_special_tokens(list(SPECIAL.values()))
    return made


for name, has_experts in {"dense": False, "experts": True}.items():
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights(has_experts), folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config(has_experts), indent=1))
    tokenizer().save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": CHAT_TEMPLATE, **SPECIAL}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=1))
