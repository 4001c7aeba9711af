"""The request and response bodies of the reference layer routes."""

import uuid

from pydantic import BaseModel, ConfigDict, Field

from headscarp.design import FrozenSettings


class ReferenceLayer(BaseModel):
    """A layer of settlements, roads, boundaries or parcels."""

    id: uuid.UUID
    version_id: uuid.UUID
    name: str
    is_public: bool = Field(description="Whether visitors of the project's public versions see its shapes and names.")
    example_labels: list[str] = Field(description="The names of its first few features.")


class LayerVisibility(FrozenSettings):
    """The setting that shows a reference layer on the project's public versions."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"is_public": True}]})

    is_public: bool = Field(description="It is reset when the layer is replaced or imported with other options.")


class SearchResult(BaseModel):
    """A feature of a reference layer that matches a query."""

    version_id: uuid.UUID
    number: int = Field(description="The feature's index in its layer, from 0.")
    layer_name: str
    name: str | None
    matched_value: str | None = Field(description="The attribute value that matched, or null if `name` did.")
    is_exact: bool = Field(description="True if the query matches a whole value, and not only a part of one.")


class SearchResults(BaseModel):
    """The best matches of a query."""

    results: list[SearchResult]
    has_more: bool
