"""An independent reader of a map sheet: its georeferencing, and what is drawn where, in millimetres."""

import io

import numpy as np
from affine import Affine
from pypdf import PdfReader
from pyproj import CRS, Transformer

MM_PER_POINT = 25.4 / 72


class PageContent:
    """The texts, paths and images of a PDF page. Positions are millimetres from its lower left corner."""

    def __init__(self, page):
        self.page = page
        self.texts = []
        self.paths = []
        self.images = []
        page.extract_text(visitor_operand_before=self._read_operator, visitor_text=self._read_text)

    def list_segments(self):
        """Return the paths that are a single straight line, with shape (paths, 2, 2)."""
        return np.array([path for path in self.paths if len(path) == 2])

    def read_background(self, x, y):
        """Return the colours of the map's raster image at `x` and `y`."""
        name, to_page = max(self.images, key=lambda image: abs(image[1].determinant))
        pixels = np.asarray(self.page.images[name].image)
        u, v = ~to_page @ (x, y)
        return pixels[((1 - v) * len(pixels)).astype(int), (u * pixels.shape[1]).astype(int)]

    def _read_operator(self, operator, operands, matrix, text_matrix):
        to_page = _to_affine(matrix)
        if operator == b"m":
            self.paths.append([])
        if operator in (b"m", b"l"):
            self.paths[-1].append(to_page @ tuple(map(float, operands)))
        if operator == b"Do":
            self.images.append((operands[0], to_page))
        if operator in (b"Tj", b"TJ"):
            self._text_matrix = to_page @ _to_affine(text_matrix, 1)

    def _read_text(self, text, *_):
        if text.strip():
            self.texts.append((text.strip(), self._text_matrix @ (0, 0)))


class SheetPage(PageContent):
    """One page of a geospatial PDF."""

    def __init__(self, page):
        super().__init__(page)
        (viewport,) = page["/VP"]
        measure = viewport["/Measure"]
        self.box = np.array(viewport["/BBox"], float) * MM_PER_POINT
        self.crs = CRS(str(measure["/GCS"]["/WKT"]))
        latitudes, longitudes = np.array(measure["/GPTS"], float).reshape(-1, 2).T
        projected = Transformer.from_crs(self.crs.geodetic_crs, self.crs, always_xy=True).transform(
            longitudes, latitudes
        )
        corners = self.box[:2] + np.array(measure["/LPTS"], float).reshape(-1, 2) * (self.box[2:] - self.box[:2])
        coefficients = np.linalg.lstsq(np.column_stack([corners, np.ones(4)]), np.column_stack(projected))[0]
        self.transform = Affine(*coefficients.T.ravel())
        self._to_lonlat = Transformer.from_crs(self.crs, 4326, always_xy=True)

    def to_lonlat(self, x, y):
        return self._to_lonlat.transform(*self.transform @ (x, y))

    def from_lonlat(self, longitude, latitude):
        return ~self.transform @ self._to_lonlat.transform(longitude, latitude, direction="INVERSE")


def read_sheets(pdf):
    return [SheetPage(page) for page in PdfReader(io.BytesIO(pdf)).pages]


def _to_affine(matrix, scale=MM_PER_POINT):
    a, b, c, d, e, f = map(float, matrix)
    return Affine.scale(scale) @ Affine(a, c, e, b, d, f)
