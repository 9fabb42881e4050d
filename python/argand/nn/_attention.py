"""Multi-head attention."""

import math

from argand import _core
from argand._core import Tensor, _layers
from argand._core import nn as _nn
from argand.nn import init
from argand.nn._layers import Linear
from argand.nn._module import DTypeLike, Module, Parameter, new_parameter

__all__ = ["MultiheadAttention"]


class MultiheadAttention(Module):
    """Attention whose real weights come from the real parts of complex scores.

    Inputs have shape (positions, samples, features), with the first two swapped if `batch_first`,
    or (positions, features).
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        *,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        if num_heads < 1 or embed_dim % num_heads:
            raise ValueError(f"attention: {embed_dim} features do not make {num_heads} heads")
        self.embed_dim, self.num_heads, self.dropout = embed_dim, num_heads, dropout
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.batch_first = batch_first

        def projection(outputs: int, inputs: int) -> Parameter:
            weight = new_parameter((outputs, inputs), device, dtype)
            init.xavier_uniform_(weight)
            return weight

        self.in_proj_weight: Parameter | None = None
        if self.kdim == self.vdim == embed_dim:
            self.in_proj_weight = projection(3 * embed_dim, embed_dim)
        else:
            self.q_proj_weight = projection(embed_dim, embed_dim)
            self.k_proj_weight = projection(embed_dim, self.kdim)
            self.v_proj_weight = projection(embed_dim, self.vdim)
        self.in_proj_bias = new_parameter(3 * embed_dim, device, dtype) if bias else None
        self.out_proj = Linear(embed_dim, embed_dim, bias, device, dtype)
        for offset in (self.in_proj_bias, self.out_proj.bias):
            if offset is not None:
                init.zeros_(offset)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output and the weights. A mask is True where attention is barred, or is added.

        `key_padding_mask` has shape (samples, keys), and `attn_mask` (queries, keys) or
        (samples * heads, queries, keys).
        """
        batched = query.ndim != 2
        q, k, v = (self._samples_first(x) for x in self._project(query, key, value))
        mask = None
        if attn_mask is not None:
            mask = _additive(attn_mask)
            if mask.ndim == 3:
                if len(mask) != len(q) * self.num_heads:
                    raise ValueError(
                        f"attention: attn_mask has shape {mask.shape}, but needs a matrix for each "
                        f"of {self.num_heads} heads of {len(q)} samples"
                    )
                mask = _core.reshape(mask, (-1, self.num_heads, *mask.shape[1:]))
        if key_padding_mask is not None:
            padding = _additive(key_padding_mask)[..., None, None, :]
            mask = padding if mask is None else mask + padding
        dropout = self.dropout if self.training else 0.0
        output, *rest = _layers.multi_head_attention(
            q, k, v, self.num_heads, mask, dropout, is_causal, need_weights
        )
        output = self.out_proj(self._samples_first(output) if batched else output[0])
        if not need_weights:
            return output, None
        weights = _core.mean(rest[0], axis=1) if average_attn_weights else rest[0]
        return output, weights if batched else weights[0]

    def _project(self, *inputs: Tensor) -> list[Tensor]:
        joint, bias = self.in_proj_weight, self.in_proj_bias
        if joint is None:
            weights: list[Tensor] = [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight]
        else:
            weights = list(_core.reshape(joint, (3, self.embed_dim, self.embed_dim)))
        biases = [None] * 3 if bias is None else _core.reshape(bias, (3, self.embed_dim))
        return [_nn.linear(*arguments) for arguments in zip(inputs, weights, biases)]

    def _samples_first(self, x: Tensor) -> Tensor:
        """For input with an axis of samples, this is its own inverse."""
        if x.ndim == 2:
            return x[None]
        return x if self.batch_first else _core.swapaxes(x, 0, 1)


def _additive(mask: Tensor) -> Tensor:
    return _core.where(mask, -math.inf, 0.0) if mask.dtype == _core.bool else mask
