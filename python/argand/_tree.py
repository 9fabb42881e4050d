"""Nested lists, tuples and dicts, as a flat list of leaves and a way to put them back."""

from collections.abc import Callable, Iterable
from typing import Any

from argand._core import Tensor


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """A tree of the same form with `function` applied to each leaf. `None` is no leaf."""
    if tree is None:
        return None
    if isinstance(tree, dict):
        return {key: map_leaves(function, value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [map_leaves(function, item) for item in tree]
    if isinstance(tree, tuple):
        items = [map_leaves(function, item) for item in tree]
        return type(tree)(*items) if hasattr(tree, "_fields") else tuple(items)
    return function(tree)


class _Slot:
    """Where a leaf was taken out."""


class Form:
    """A tree without the leaves that were taken from it."""

    def __init__(self, skeleton: Any) -> None:
        self._skeleton = skeleton

    def fill(self, leaves: Iterable[Any]) -> Any:
        """The tree with `leaves` in place of those taken."""
        rest = iter(leaves)
        return map_leaves(lambda leaf: next(rest) if leaf is _Slot else leaf, self._skeleton)

    def leaves_of(self, tree: Any, what: str) -> list[Any]:
        """The matching leaves of a tree of this form, whatever the order of its keys."""
        return _match(self._skeleton, tree, what)


def _match(skeleton: Any, tree: Any, what: str) -> list[Any]:
    if skeleton is _Slot:
        return [tree]
    if not isinstance(skeleton, dict | list | tuple):
        return []
    if tree is None:
        return [None] * len(_match(skeleton, skeleton, what))
    if isinstance(skeleton, dict):
        if not isinstance(tree, dict) or tree.keys() != skeleton.keys():
            raise ValueError(f"{what} must be a dict with the keys {list(skeleton)}")
        return [leaf for key in skeleton for leaf in _match(skeleton[key], tree[key], what)]
    if not isinstance(tree, list | tuple) or len(tree) != len(skeleton):
        raise ValueError(f"{what} must be a list or tuple of length {len(skeleton)}")
    return [leaf for pair in zip(skeleton, tree, strict=True) for leaf in _match(*pair, what)]


def flatten(tree: Any, *, tensors_only: bool = False) -> tuple[list[Any], Form]:
    """Takes out the leaves, or only those that are tensors."""
    leaves = []

    def take(leaf: Any) -> Any:
        if tensors_only and not isinstance(leaf, Tensor):
            return leaf
        leaves.append(leaf)
        return _Slot

    return leaves, Form(map_leaves(take, tree))
