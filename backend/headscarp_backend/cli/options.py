"""Options that all subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

from headscarp_backend.settings import Settings

DataDirOption = Annotated[
    Path | None, typer.Option("--data-dir", help="The data directory. By default, it is in your user data directory.")
]


def load_settings(data_dir: Path | None) -> Settings:
    """Read the settings from the environment, with `data_dir` as an override and all directories made absolute."""
    settings = Settings()
    directories = {"data_dir": data_dir or settings.data_dir, "programs_dir": settings.programs_dir}
    return settings.model_copy(update={name: path.expanduser().resolve() for name, path in directories.items()})
