"""Finds the parameters of a user's module that PyTorch does not know of."""

from collections.abc import Iterator

from torch import nn

from gvflab.errors import UserError


def refuse_unregistered(module: nn.Module, role: str) -> None:
    """Refuse a module with trainable parameters that no optimiser or `state_dict` would find."""
    registered = {id(each) for each in module.parameters()}
    for owner in module.modules():
        for name, value in vars(owner).items():
            if name == "_modules":  # Each of those has its own turn, under its own name.
                continue
            held = _parameters_in(value, {id(owner)})
            if any(each.requires_grad and id(each) not in registered for each in held):
                raise UserError(
                    f"The {role} {type(module).__name__} has layers that would be neither trained "
                    f"nor saved, because `{type(owner).__name__}.{name}` is a plain "
                    f"{type(value).__name__}. Use `nn.ModuleList`, `nn.ModuleDict` or "
                    "`nn.ParameterList`. If they are meant to stay fixed, also call "
                    "`requires_grad_(False)` on them."
                )


def _parameters_in(value: object, seen: set[int]) -> Iterator[nn.Parameter]:
    """The parameters in a value, through any nesting of modules and plain containers."""
    if isinstance(value, nn.Parameter):
        yield value
    elif isinstance(value, nn.Module | dict | list | tuple | set) and id(value) not in seen:
        seen.add(id(value))
        contents = vars(value) if isinstance(value, nn.Module) else value
        for item in contents.values() if isinstance(contents, dict) else contents:
            yield from _parameters_in(item, seen)
