"""SigLIP's pooling attention, with a fiftieth of its products."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional


class ProbeAttention(nn.Module):
    """Stands in for the attention of a pooling head, and for the scale of the norm before it.

    Its one query is fixed, so tokens can be scored and pooled first, and projected afterwards.
    They come multiplied by `rotation`, which so need not be undone.
    """

    def __init__(self, head: Any, norm: nn.LayerNorm, rotation: Tensor) -> None:
        super().__init__()
        attention = head.attention
        shape = attention.num_heads, attention.head_dim, -1
        to_query, to_key, to_value = attention.in_proj_weight.chunk(3)
        query_bias, _, value_bias = attention.in_proj_bias.chunk(3)
        query = functional.linear(head.probe, to_query, query_bias) / attention.head_dim**0.5
        keys, values = ((own * norm.weight @ rotation).view(shape) for own in (to_key, to_value))
        # A key's bias adds the same to each token's score, which the softmax takes away.
        self.scorers = nn.Buffer((query.view(shape) * keys).sum(dim=1))
        self.to_values = nn.Buffer(values.transpose(1, 2).contiguous())
        self.value_bias = nn.Buffer(value_bias + to_value @ norm.bias)
        self.out_proj = attention.out_proj

    def forward(self, _probe: Tensor, tokens: Tensor, _same: Tensor) -> tuple[Tensor]:
        weights = functional.linear(tokens, self.scorers).transpose(1, 2).softmax(dim=-1)
        by_head = (weights @ tokens).transpose(0, 1) @ self.to_values  # (heads, batch, head width)
        return (self.out_proj(by_head.transpose(0, 1).flatten(1) + self.value_bias).unsqueeze(1),)
