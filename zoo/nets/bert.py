"""BERT over a set of tokens: no positions, no dropout."""

from torch import Tensor, nn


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
        """[sets, tokens, width] in and out. `mask` [sets, tokens] is False on padding."""
        return self.encoder(tokens, attention_mask=None if mask is None else mask[:, None, None]).last_hidden_state
