"""Size limits on input, which are checked before memory is allocated for it."""

from headscarp.errors import LimitError

MAX_UPLOAD_BYTES = 20 * 2**30
MAX_UNPACKED_BYTES = 2 * MAX_UPLOAD_BYTES
MAX_FILES = 1_000
MAX_CELLS = 2**31
MAX_BANDS = 256
MAX_FEATURES = 2_000_000
MAX_TABLE_BYTES = 2**30
MAX_LANDSLIDE_CELLS = 5_000_000
MAX_CLASSES = 255
MAX_SITE_CELLS = 1_000_000
MAX_SITE_OUTLINE_CELLS = 50_000
MAX_CHECKED_SITES = 500_000
MAX_CHECKED_BYTES = 2**30
MAX_POLYGON_CELLS = 50_000_000
MAX_ZONING_CELLS = 400_000_000


def check_limit(amount: float, limit: int, description: str, remedy: str) -> None:
    """Raise `LimitError` if `amount` exceeds `limit`.

    `description` is the plural noun phrase for what was counted, and `remedy` is the message's last sentence.
    """
    if amount > limit:
        raise LimitError("past_limit", f"There are {amount:,.0f} {description}, and the limit is {limit:,}. {remedy}")
