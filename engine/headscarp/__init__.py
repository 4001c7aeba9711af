"""Landslide susceptibility mapping on files and arrays, with no server, database or task queue.

`make_susceptibility_map` turns input files into a validated map. The names in `__all__` are imported on first use, so
that importing any one module of this package does not load the models and the readers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headscarp.derived.settings import TerrainSettings
    from headscarp.design import Classing, Design, Sampling
    from headscarp.errors import HeadscarpError, InputError, LimitError
    from headscarp.progress import Progress
    from headscarp.tables import Table
    from headscarp.workflow.inputs import Layer, LayerQuestionError
    from headscarp.workflow.mapping import make_susceptibility_map
    from headscarp.workflow.outputs import SusceptibilityMap
    from headscarp.workflow.zoning import read_zoning_inputs

__all__ = [
    "Classing",
    "Design",
    "HeadscarpError",
    "InputError",
    "Layer",
    "LayerQuestionError",
    "LimitError",
    "Progress",
    "Sampling",
    "SusceptibilityMap",
    "Table",
    "TerrainSettings",
    "make_susceptibility_map",
    "read_zoning_inputs",
]

_MODULES_BY_NAME = {
    "Classing": "design",
    "Design": "design",
    "HeadscarpError": "errors",
    "InputError": "errors",
    "Layer": "workflow.inputs",
    "LayerQuestionError": "workflow.inputs",
    "LimitError": "errors",
    "Progress": "progress",
    "Sampling": "design",
    "SusceptibilityMap": "workflow.outputs",
    "Table": "tables",
    "TerrainSettings": "derived.settings",
    "make_susceptibility_map": "workflow.mapping",
    "read_zoning_inputs": "workflow.zoning",
}

# Type checkers must not see this function, or they would accept any attribute of the package.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
