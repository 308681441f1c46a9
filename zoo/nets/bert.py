"""BERT over a set of tokens: no positions, no dropout."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class SetBert(nn.Module):
    """`BertEncoder` alone, because `BertModel` adds position embeddings whatever its config says."""

    def __init__(self, width: int, layers: int, heads: int, feed_forward: int) -> None:
        # Importing transformers takes seconds, which models without a BERT are spared.
        from transformers.models.bert.modeling_bert import BertConfig, BertEncoder

        super().__init__()
        sizes = {"hidden_size": width, "num_hidden_layers": layers, "num_attention_heads": heads}
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        # Only "sdpa" reads a boolean mask as a mask.
        config = BertConfig(**sizes, **no_dropout, intermediate_size=feed_forward, attn_implementation="sdpa")  # type: ignore[arg-type, call-arg]
        self.encoder = BertEncoder(config)

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        """[sets, tokens, width] in and out. `mask` [sets, tokens] is False on padding.

        This is the encoder's own computation on its own layers. Its `forward` passes through wrappers for caches,
        chunks and checkpoints, which at these sizes take as long as the arithmetic.
        """
        sets, length, width = tokens.shape
        rows, may_attend = tokens.flatten(0, 1), None if mask is None else mask[:, None, None]
        layer: Any
        for layer in self.encoder.layer:
            attention, merge = layer.attention.self, layer.attention.output
            projections = attention.query, attention.key, attention.value
            weight, bias = torch.cat([x.weight for x in projections]), torch.cat([x.bias for x in projections])
            by_head = (sets, length, 3, attention.num_attention_heads, attention.attention_head_size)
            query, key, value = functional.linear(rows, weight, bias).view(by_head).transpose(1, 3).unbind(2)
            heard = functional.scaled_dot_product_attention(query, key, value, may_attend)
            rows = merge.LayerNorm(rows + merge.dense(heard.transpose(1, 2).reshape(-1, width)))
            hidden = _gelu(layer.intermediate.dense(rows))
            rows = layer.output.LayerNorm(rows + layer.output.dense(hidden))
        return rows.view(sets, length, width)


def _gelu(rows: Tensor) -> Tensor:
    """On a CPU, torch hands contiguous rows to oneDNN, which compiles code for each new size that a batch brings."""
    return functional.gelu(rows.T).T if rows.requires_grad else functional.gelu(rows)
