"""Load the fonts that a PDF's text needs.

Typst embeds fonts for Latin, Greek and Cyrillic. It prints boxes for other scripts unless it is given the Noto fonts.
"""

import unicodedata
from contextlib import suppress
from functools import cache

from typst import Fonts

from headscarp_backend.errors import UnavailableError
from headscarp_backend.settings import Settings
from headscarp_backend.storage.conda_packages import CondaBundle, ensure_installed, is_installed

# A letter's script is identified by the start of its Unicode name.
_EMBEDDED_PREFIXES = ("LATIN", "GREEK", "CYRILLIC", "MICRO", "MASCULINE", "FEMININE", "MODIFIER")
_CJK_PREFIXES = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC", "HALFWIDTH", "FULLWIDTH")
_NOTO = CondaBundle("noto", ("font-ttf-noto",), "The Noto fonts", 22, "install them on the server")
_NOTO_CJK = CondaBundle("noto-cjk", ("font-ttf-noto-cjk",), "The Noto CJK fonts", 180, "install them on the server")
# A host that has a bundle's marker family among its system fonts does not need the bundle.
_MARKER_FAMILIES = {_NOTO: "Noto Sans Devanagari", _NOTO_CJK: "Noto Sans CJK SC"}


def load_fonts(text: str, *, allow_install: bool) -> tuple[Fonts, bool]:
    """Return the fonts for `text`, and whether they cover all of its scripts.

    With `allow_install`, a missing font bundle is downloaded. A failed download is not an error.
    """
    letter_names = {unicodedata.name(letter, "") for letter in set(text) if letter.isalpha()}
    required_bundles = {
        _NOTO_CJK if name.startswith(_CJK_PREFIXES) else _NOTO
        for name in letter_names
        if not name.startswith(_EMBEDDED_PREFIXES)
    }
    if not required_bundles:
        return _load_embedded_fonts(), True
    programs_directory = Settings().programs_dir
    system_families = _load_system_fonts(()).families()
    missing_bundles = sorted(bundle for bundle in required_bundles if _MARKER_FAMILIES[bundle] not in system_families)
    if allow_install:
        for bundle in missing_bundles:
            with suppress(UnavailableError, OSError):
                ensure_installed(bundle, programs_directory)
    font_directories = tuple(
        str(programs_directory / bundle.directory_name)
        for bundle in missing_bundles
        if is_installed(bundle, programs_directory)
    )
    return _load_system_fonts(font_directories), len(font_directories) == len(missing_bundles)


@cache
def _load_embedded_fonts() -> Fonts:
    return Fonts(include_system_fonts=False, font_paths=[])


@cache
def _load_system_fonts(extra_directories: tuple[str, ...]) -> Fonts:
    """Load the embedded fonts, the host's fonts and those in `extra_directories`."""
    return Fonts(include_system_fonts=True, font_paths=list(extra_directories))
