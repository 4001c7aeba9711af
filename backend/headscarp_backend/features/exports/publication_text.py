"""The wording that a publication's report, map sheets and site sheets share."""

from headscarp_backend.storage.orm import PublicationRecord
from headscarp_backend.storage.schemas.publications import PublicationSnapshot

NO_DATA_ACTION = "Blank ground was not mapped, and may be as dangerous as any."


def format_version(publication: PublicationRecord) -> str:
    """Format the number and the date of `publication`."""
    return f"Version {publication.number}, published {publication.created_at:%Y-%m-%d}"


def list_sign_off(snapshot: PublicationSnapshot) -> list[tuple[str, str]]:
    """List the author and the reviewer of `snapshot`, each after the label of their role."""
    return [("Prepared by", snapshot.author or "Not recorded"), ("Reviewed by", snapshot.reviewer or "Not reviewed")]


def list_status_warnings(snapshot: PublicationSnapshot) -> list[str]:
    """List the warnings that must be on the face of every printed map of `snapshot`."""
    warnings = []
    if snapshot.is_synthetic:
        warnings.append("The map is of synthetic data, and shows no real place.")
    if not snapshot.has_skill:
        warnings.append("In testing, the model behind this map did no better than chance.")
    return warnings
