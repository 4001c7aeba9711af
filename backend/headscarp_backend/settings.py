"""The process's configuration: `HEADSCARP_*` environment variables, and the location of bundled files."""

import os
import re
from ipaddress import ip_network
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from platformdirs import site_cache_path, user_cache_path, user_data_path
from pydantic import Field, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
lazy from psycopg import ProgrammingError
lazy from psycopg.conninfo import conninfo_to_dict
lazy from redis import ConnectionPool

API_ROOT = "/api/v1"


def _get_default_programs_dir() -> Path:
    # PostgreSQL refuses to run as root, and the user that runs it cannot read root's home directory.
    return site_cache_path("headscarp") if os.geteuid() == 0 else user_cache_path("headscarp")


class Settings(BaseSettings):
    """Each field is read from the environment variable `HEADSCARP_<FIELD>`. `docs/running.md` describes them."""

    model_config = SettingsConfigDict(env_prefix="HEADSCARP_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("headscarp"))
    programs_dir: Path = Field(default_factory=_get_default_programs_dir)
    public_url: str | None = None
    trusted_proxies: str = "127.0.0.1,::1"
    metrics_token: str | None = Field(None, min_length=16)
    log_format: Literal["json", "text"] | None = None
    log_level: Literal["debug", "info", "warning", "error"] | None = None
    database_url: str | None = None
    redis_url: str | None = None
    cache_gb: float = Field(10, gt=0)
    checkpoint_seconds: float = Field(10, ge=0)
    silence_seconds: float = Field(30, ge=1)
    print_link: bool = False
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = None
    oidc_label: str = "your organisation"
    oidc_name_claim: str = "email"
    oidc_domains: str | None = None

    def to_environment(self) -> dict[str, str]:
        """Return the environment variables that give a child process these settings."""
        return {f"HEADSCARP_{name.upper()}": str(value) for name, value in self if value is not None}

    @field_validator("public_url")
    @classmethod
    def _validate_public_url(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?/?", url, re.ASCII):
            raise ValueError("Give a scheme and a host with no path, as in https://maps.example.org")
        return url and url.rstrip("/")

    @model_validator(mode="after")
    def _validate_oidc_provider(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("Set both HEADSCARP_OIDC_ISSUER and HEADSCARP_OIDC_CLIENT_ID, or neither")
        return self

    @field_validator("oidc_issuer")
    @classmethod
    def _validate_oidc_issuer(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        is_loopback = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if url and not (parts.scheme == "https" or is_loopback):
            raise ValueError("Give the provider's issuer URL, which must start with https://")
        return url

    @field_validator("trusted_proxies")
    @classmethod
    def _validate_trusted_proxies(cls, networks: str) -> str:
        return ",".join(str(ip_network(network.strip())) for network in networks.split(","))

    @field_validator("database_url", "redis_url")
    @classmethod
    def _validate_server_url(cls, url: str | None, info: ValidationInfo) -> str | None:
        """Reject a malformed `url` here, because the drivers' own errors would quote its password."""
        if url:
            parse_url = conninfo_to_dict if info.field_name == "database_url" else ConnectionPool.from_url
            try:
                parse_url(url)
            except ProgrammingError, ValueError:
                raise ValueError("The URL cannot be parsed. Percent-encode any punctuation in its password.") from None
        return url


def get_bundled_directory(name: str) -> Path:
    """Return the path of the directory `name`, which is `frontend` or `migrations`.

    It is inside the package in an installed wheel, and at the repository root in a checkout.
    """
    package_directory = Path(__file__).parent
    bundled_directory = package_directory / "_bundled" / name
    return bundled_directory if bundled_directory.is_dir() else package_directory.parents[1] / name
