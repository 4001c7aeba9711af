"""Checks, made before GDAL opens a raster, that its files refer to no other file or address."""

import ctypes
import os
import re
from contextlib import ExitStack
from functools import cache

import rasterio._base

from headscarp.readers.crs_references import check_crs_references
from headscarp.readers.datasets import Dataset

_MAX_HEADER_BYTES = 2**20
# The text header of each driver, and what makes that driver open another file.
_REFERENCE_PATTERNS = {
    "RRASTER": (".grd", rb"^\s*wkt\s*=\s*(?!\w+\s*\[|$)"),
    "RST": (".rdc", rb"^ref\.?\s*system.*[/\\]"),
}
_HDF5_HARD_LINK, _HDF5_SOFT_LINK = 0, 1
_HDF5_DATASET_IDENTIFIER = 5
_HDF5_VIRTUAL_LAYOUT = 3
_NETCDF_GLOBAL_VARIABLE = -1
_NETCDF_MAX_NAME_BYTES = 257
_CRS_ATTRIBUTE_PATTERN = re.compile(rb"spatial_ref|crs|srid|wkt|proj|esri", re.IGNORECASE)
_Identifier = ctypes.c_int64
_LinkVisitor = ctypes.CFUNCTYPE(
    ctypes.c_int, _Identifier, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int), ctypes.c_void_p
)


def check_self_contained(dataset: Dataset) -> None:
    """Raise `InputError` if opening the raster `dataset` would make GDAL read anything outside the upload."""
    has_reference = False
    if dataset.format.driver in _REFERENCE_PATTERNS:
        suffix, pattern = _REFERENCE_PATTERNS[dataset.format.driver]
        header = dataset.path.with_suffix(suffix)
        if header.stat().st_size > _MAX_HEADER_BYTES:
            raise dataset.create_read_error(f"its {suffix} file is too large to be a header")
        text = header.read_bytes().replace(b"\r", b"\n")
        has_reference = bool(re.search(pattern, text, re.IGNORECASE | re.MULTILINE))
    elif dataset.format.driver == "netCDF":
        with dataset.path.open("rb") as file:
            # The classic formats, which start with "CDF", cannot refer to files. NetCDF-4 is stored as HDF5.
            has_reference = file.read(3) != b"CDF" and _has_hdf5_reference(dataset)
    if has_reference:
        raise dataset.create_read_error("it refers to another file")
    check_crs_references(dataset, _read_netcdf_crs_texts(dataset) if dataset.format.driver == "netCDF" else ())


@cache
def load_gdal_libraries() -> ctypes.CDLL:
    """Return the HDF5 and NetCDF libraries that rasterio's GDAL is linked to, which parse a file as it will."""
    # Symbols are looked up in an extension module and in all of its dependencies.
    library = ctypes.CDLL(rasterio._base.__file__)
    for function in (library.H5Fopen, library.H5Oopen, library.H5Dget_create_plist):
        function.restype = _Identifier
    return library


def _has_hdf5_reference(dataset: Dataset) -> bool:
    """Return True if the HDF5 file of `dataset` has an external link, external storage or a virtual dataset."""
    hdf5 = load_gdal_libraries()
    default = _Identifier(0)
    hdf5.H5Eset_auto2(default, None, None)
    links: list[tuple[bytes, int]] = []

    def record_link(_group: int, name: bytes, link_info: "ctypes._Pointer[ctypes.c_int]", _context: int) -> int:
        # The link's type is the first member of H5L_info2_t.
        links.append((name, link_info[0]))
        return 0

    def check_result(result: int) -> int:
        if result < 0:
            raise dataset.create_read_error()
        return result

    with ExitStack() as stack:

        def manage_identifier(result: int) -> _Identifier:
            identifier = _Identifier(check_result(result))
            stack.callback(hdf5.H5Idec_ref, identifier)
            return identifier

        file = manage_identifier(hdf5.H5Fopen(os.fsencode(dataset.path), 0, default))
        check_result(hdf5.H5Lvisit2(file, 0, 0, _LinkVisitor(record_link), None))
        if any(link_type not in (_HDF5_HARD_LINK, _HDF5_SOFT_LINK) for _, link_type in links):
            return True
        for name in (name for name, link_type in links if link_type == _HDF5_HARD_LINK):
            member = manage_identifier(hdf5.H5Oopen(file, name, default))
            if hdf5.H5Iget_type(member) == _HDF5_DATASET_IDENTIFIER:
                properties = manage_identifier(hdf5.H5Dget_create_plist(member))
                if hdf5.H5Pget_external_count(properties) or hdf5.H5Pget_layout(properties) == _HDF5_VIRTUAL_LAYOUT:
                    return True
    return False


def _read_netcdf_crs_texts(dataset: Dataset) -> list[str]:
    """Return the text of every attribute that can define a CRS, in all the groups and variables of `dataset`."""
    netcdf = load_gdal_libraries()
    root, count, length = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    if netcdf.nc_open(os.fsencode(dataset.path), 0, ctypes.byref(root)):
        raise dataset.create_read_error()
    texts = []
    groups = [root.value]
    for group in groups:
        netcdf.nc_inq_grps(group, ctypes.byref(count), None)
        subgroups = (ctypes.c_int * count.value)()
        netcdf.nc_inq_grps(group, None, subgroups)
        groups.extend(subgroups)
        netcdf.nc_inq_nvars(group, ctypes.byref(count))
        for variable, name in _list_netcdf_attributes(group, count.value):
            if not _CRS_ATTRIBUTE_PATTERN.search(name):
                continue
            netcdf.nc_inq_attlen(group, variable, name, ctypes.byref(length))
            text = ctypes.create_string_buffer(length.value)
            strings = (ctypes.c_char_p * length.value)()
            # Each call fails, and writes nothing, unless the attribute has its type.
            netcdf.nc_get_att_text(group, variable, name, text)
            netcdf.nc_get_att_string(group, variable, name, strings)
            texts += [text.raw, *filter(None, strings)]
            netcdf.nc_free_string(length, strings)
    netcdf.nc_close(root)
    return [text.decode("latin-1") for text in texts]


def _list_netcdf_attributes(group: int, variable_count: int) -> list[tuple[int, bytes]]:
    """Return the variable and the name of each attribute in the open `group`."""
    netcdf = load_gdal_libraries()
    attributes = []
    name = ctypes.create_string_buffer(_NETCDF_MAX_NAME_BYTES)
    for variable in range(_NETCDF_GLOBAL_VARIABLE, variable_count):
        count = ctypes.c_int()
        netcdf.nc_inq_varnatts(group, variable, ctypes.byref(count))
        for index in range(count.value):
            if not netcdf.nc_inq_attname(group, variable, index, name):
                attributes.append((variable, name.value))
    return attributes
