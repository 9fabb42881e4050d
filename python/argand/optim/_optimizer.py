"""What every optimiser holds: groups of parameters with their options, and their states."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from argand import _core
from argand._core import Tensor, _state
from argand.nn._module import clear_gradient

Group = dict[str, Any]
Parameters = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[Group]


class Optimizer:
    """Takes parameters, or dicts that each hold "params" and the options that differ for them."""

    # The parameters' ids, while the first groups are added. Later, a caller may have edited those.
    _joined: set[int] | None = None

    def __init__(self, params: Parameters, defaults: Group) -> None:
        given: list[Any] = [params] if isinstance(params, Tensor) else list(params)
        if not given:
            raise ValueError(f"{type(self).__name__}: there are no parameters")
        self.defaults = defaults
        self.param_groups: list[Group] = []
        self.state: defaultdict[Tensor, dict[str, Any]] = defaultdict(dict)
        self._joined = set()
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)
        self._joined = None

    def add_param_group(self, param_group: Group) -> None:
        group = self.defaults | param_group
        given = group["params"]
        if isinstance(given, set):
            raise TypeError("parameters need an order, for their states to be saved; not a set")
        listed = [given] if isinstance(given, Tensor) else given
        group["params"] = [item[1] if isinstance(item, tuple) else item for item in listed]
        known = self._joined
        if known is None:
            known = {id(parameter) for parameter, _ in self._members()}
        for parameter in group["params"]:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"a parameter must be a Tensor, not a {type(parameter).__name__}")
            if id(parameter) in known:
                raise ValueError(f"parameter {len(known)} is given twice")
            known.add(id(parameter))
            _state.require_leaf(parameter)
        self._check(group)
        self.param_groups.append(group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                clear_gradient(parameter, set_to_none)

    def state_dict(self) -> dict[str, Tensor]:
        """Views of the states, and the numeric options, in a flat dict for `argand.save`."""
        states = [
            self.state.get(parameter) or self._blank_state(parameter, group, {})
            for parameter, group in self._members()
        ]
        return _entries("state", states) | _entries("param_groups", self._options())

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Copies values in. An error names every entry that is at fault, and changes nothing.

        SGD and Adam also take the nested dict of their PyTorch namesakes.
        """
        if "param_groups" in state_dict:
            state_dict = self._flattened(state_dict)
        saved = {name: _core.asarray(value) for name, value in state_dict.items()}
        sections: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        for name, value in saved.items():
            section, _, key = name.rpartition(".")
            sections[section][key] = value

        # The saved options say which states there must be.
        groups = [
            group | {key: _option(value) for key, value in sections[f"param_groups.{i}"].items()}
            for i, group in enumerate(self.param_groups)
        ]
        members = [(parameter, group) for group in groups for parameter in group["params"]]
        states = [
            self._blank_state(parameter, group, sections[f"state.{i}"])
            for i, (parameter, group) in enumerate(members)
        ]
        options = _entries("param_groups", self._options(groups))
        _state.load(_entries("state", states) | options, saved, True)
        for group in groups:
            self._check(group)

        for group, loaded in zip(self.param_groups, groups):
            group.update(loaded)
        self.state = defaultdict(dict, zip((parameter for parameter, _ in members), states))

    def _flattened(self, nested: Mapping[str, Any]) -> dict[str, Tensor]:
        """PyTorch's state, in the form of `state_dict`."""
        sizes = [len(group["params"]) for group in nested["param_groups"]]
        if sizes != (own := [len(group["params"]) for group in self.param_groups]):
            raise ValueError(f"load_state_dict: groups of {sizes} parameters do not fit {own}")
        groups, states = [], []
        for group, saved in zip(self.param_groups, nested["param_groups"]):
            options = {key: saved[key] for key in saved if key in group or key == "initial_lr"}
            groups.append(group | options)
            for parameter, number in zip(group["params"], saved["params"]):
                given = nested["state"].get(number, {}).items()
                state = {key: _core.asarray(value) for key, value in given if value is not None}
                blank = self._blank_state(parameter, groups[-1], {})
                states.append(self._translated(state) if state else blank)
        return _entries("state", states) | _entries("param_groups", self._options(groups))

    def _translated(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """A parameter's state, from what PyTorch keeps for it."""
        raise ValueError(f"load_state_dict: {type(self).__name__} cannot take PyTorch's state")

    def _members(self) -> list[tuple[Tensor, Group]]:
        return [(parameter, group) for group in self.param_groups for parameter in group["params"]]

    def _options(self, groups: list[Group] | None = None) -> list[Group]:
        return [
            {
                key: value
                for key, value in group.items()
                if key != "params" and not isinstance(value, str | None)
            }
            for group in groups or self.param_groups
        ]

    def _check(self, group: Group) -> None:
        """Raises an error if an option is out of range."""

    def _blank_state(
        self, parameter: Tensor, group: Group, saved: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        """A parameter's state before its first step, in a form that `saved` can be copied to."""
        return {key: _core.zeros_like(value) for key, value in saved.items()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(str, self._options()))})"


def _entries(section: str, items: list[dict[str, Any]]) -> dict[str, Tensor]:
    return {
        f"{section}.{i}.{key}": _core.asarray(value)
        for i, item in enumerate(items)
        for key, value in item.items()
    }


def _option(saved: Tensor) -> Any:
    return tuple(saved.tolist()) if saved.ndim else saved.item()
