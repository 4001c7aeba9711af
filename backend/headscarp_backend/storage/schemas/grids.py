"""A raster grid as it is stored and served."""

from affine import Affine
from pydantic import BaseModel, Field

from headscarp.grids.grid import Grid


class GridRecord(BaseModel):
    """The CRS, affine transform and shape of a raster grid."""

    crs: str
    transform: tuple[float, ...] = Field(description="a, b, c, d, e, f: x = a column + b row + c, and y likewise.")
    height: int
    width: int

    @classmethod
    def from_grid(cls, grid: Grid) -> GridRecord:
        """Convert the engine's `grid` to its stored form."""
        return cls(crs=grid.crs, transform=tuple(grid.transform)[:6], height=grid.height, width=grid.width)

    def to_grid(self) -> Grid:
        """Convert this record to the engine's grid."""
        return Grid(self.crs, Affine(*self.transform), self.height, self.width)
