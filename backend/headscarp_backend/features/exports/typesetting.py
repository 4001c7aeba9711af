"""Compile a Typst template with its document. The document reaches Typst as JSON, so no text is parsed as markup."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

lazy import typst

from headscarp.progress import SILENT, Progress
lazy from headscarp_backend.features.exports.fonts import load_fonts

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_MISSING_FONTS_NOTICE = " Some names show as boxes, as the server lacks the Noto fonts."
_PROGRESS_INTERVAL_SECONDS = 0.2
_PNG_PIXELS_PER_INCH = 300


@dataclass(frozen=True)
class ImageFile:
    """An image in a document. The template receives the name of a file that has `data` and `suffix`."""

    suffix: str
    data: bytes


def compile_template(
    template_name: str,
    document: Mapping[str, Any],
    progress: Progress = SILENT,
    *,
    output_format: Literal["pdf", "png"] = "pdf",
    allow_install: bool = True,
) -> bytes:
    """Typeset `document` with the template `template_name`. For a PNG, the result must have one page.

    With `allow_install`, missing fonts are downloaded. If a font is still missing, the footer says so. Neither the
    download nor Typst can be interrupted, so they run in a thread, which is abandoned if `progress` cancels the call.
    """
    executor = ThreadPoolExecutor(1, "typst")
    future = executor.submit(_compile_template, template_name, document, output_format, allow_install)
    executor.shutdown(wait=False)
    while not wait([future], _PROGRESS_INTERVAL_SECONDS).done:
        progress.report(0)
    return future.result()


def _compile_template(
    template_name: str, document: Mapping[str, Any], output_format: Literal["pdf", "png"], allow_install: bool
) -> bytes:
    with tempfile.TemporaryDirectory() as directory_name:
        scratch_directory = Path(shutil.copytree(_TEMPLATE_DIRECTORY, Path(directory_name) / "document"))
        image_names: list[str] = []

        def write_image(image: ImageFile) -> str:
            image_names.append(f"{len(image_names)}{image.suffix}")
            (scratch_directory / image_names[-1]).write_bytes(image.data)
            return image_names[-1]

        document_json = json.dumps(document, ensure_ascii=False, default=write_image)
        (scratch_directory / "document.json").write_text(document_json, "utf-8", "replace")
        fonts, has_all_fonts = load_fonts(document_json, allow_install=allow_install)
        output = typst.compile(
            scratch_directory / template_name,
            font_paths=fonts,
            format=output_format,
            ppi=_PNG_PIXELS_PER_INCH,
            sys_inputs={"font-notice": "" if has_all_fonts else _MISSING_FONTS_NOTICE},
        )
    assert isinstance(output, bytes)
    return output
