"""A client for the REST API, with progress bars and retries."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from rich.progress import Progress
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_fixed

from headscarp.errors import HeadscarpError
from headscarp_backend.client.errors import convert_problem_to_error
from headscarp_backend.errors import UnavailableError
from headscarp_backend.settings import API_ROOT
from headscarp_backend.storage.orm import Json

_RETRY_TIMEOUT_SECONDS = 120
_RETRY_DELAY_SECONDS = 1
# The read timeout is long because the server stores a whole upload before it responds.
_REQUEST_TIMEOUT = httpx.Timeout(1800, connect=10)


@dataclass
class ApiClient:
    """Sends requests through `client`, retries them while the server restarts, and updates `progress_bars`.

    All attempts at one request have the same idempotency key, so a retry never creates a resource twice.
    """

    client: httpx.Client
    progress_bars: Progress

    def request_json(self, method: str, path: str, **options: Any) -> Any:
        """Send `method` to `path` with the httpx `options`, and return the decoded JSON response."""
        send_request = partial(self.client.request, method, path, headers=_create_idempotency_header(), **options)
        return _retry_on_transport_error(lambda: check_response(send_request()).json())

    def upload_files(self, path: str, paths: Sequence[Path], fields: Mapping[str, Any]) -> Json:
        """Post the files at `paths` and the form `fields` to the route `path`, and return the JSON response."""
        with ExitStack() as stack:
            # A file name is only a label, so bytes that are not valid UTF-8 can be replaced.
            names = [file_path.name.encode(errors="replace").decode() for file_path in paths]
            streams = [stack.enter_context(file_path.open("rb")) for file_path in paths]
            files = [("files", named_stream) for named_stream in zip(names, streams, strict=True)]
            form = self.client.build_request(
                "POST", path, data=fields, files=files, headers=_create_idempotency_header()
            )

            def send_form() -> Json:
                assert isinstance(form.stream, httpx.SyncByteStream)
                chunks = self._iter_with_progress(form.stream, f"Uploading {names[0]}", form.headers)
                return check_response(self.client.post(path, content=chunks, headers=form.headers)).json()

            return _retry_on_transport_error(send_form)

    def download_file(self, path: str, target: Path) -> None:
        """Download the route `path` to `target`, which is created only once the download is complete."""
        partial_path = target.with_name(f"{target.name}.partial")

        def stream_to_file() -> None:
            with self.client.stream("GET", path) as response, partial_path.open("wb") as file:
                chunks = check_response(response).iter_bytes()
                file.writelines(self._iter_with_progress(chunks, f"Saving {target.name}", response.headers))

        try:
            _retry_on_transport_error(stream_to_file)
            partial_path.rename(target)
        finally:
            partial_path.unlink(missing_ok=True)

    def wait_for_job(self, job_id: str, title: str) -> Json:
        """Show the progress of the job `job_id` under `title` until it ends, and return its result.

        Raises `HeadscarpError` if the job fails or is cancelled.
        """
        with self._show_progress_bar(title, 100) as update_bar:
            while True:
                job = self.request_json("GET", f"/jobs/{job_id}", params={"wait": 1})
                if job["status"] not in ("accepted", "running"):
                    break
                update_bar(completed=job["progress"], description=f"{title}: {job['message']}")
        if job["status"] == "dismissed":
            raise HeadscarpError("cancelled", f"{title}: Someone cancelled the job.")
        if job["error"]:
            raise convert_problem_to_error(job["error"], title)
        return job["result"]

    def _iter_with_progress(self, chunks: Iterable[bytes], title: str, headers: httpx.Headers) -> Iterator[bytes]:
        with self._show_progress_bar(title, int(headers.get("content-length", 0)) or None) as update_bar:
            for chunk in chunks:
                yield chunk
                update_bar(advance=len(chunk))

    @contextmanager
    def _show_progress_bar(self, title: str, total: int | None) -> Iterator[Callable[..., None]]:
        task = self.progress_bars.add_task(title, total=total)
        try:
            yield partial(self.progress_bars.update, task)
        finally:
            self.progress_bars.remove_task(task)


def create_http_client(address: str, key: str, *, trust_env: bool = True) -> httpx.Client:
    """Create a client for the server at `address` with the API `key`. `trust_env` enables proxy variables."""
    headers = {"Authorization": f"Bearer {key}"}
    return httpx.Client(base_url=address + API_ROOT, headers=headers, timeout=_REQUEST_TIMEOUT, trust_env=trust_env)


@contextmanager
def open_remote_client(address: str, key: str) -> Iterator[httpx.Client]:
    """Yield a client for the server at `address`, after checking that it accepts `key`.

    The check is not retried, so a wrong address fails immediately.
    """
    with ExitStack() as stack:
        try:
            client = stack.enter_context(create_http_client(address.rstrip("/").removesuffix(API_ROOT), key))
            check_response(client.get("/me", timeout=30)).json()
        except (httpx.TransportError, httpx.InvalidURL, ValueError) as error:
            # The messages of the other exception types can quote the key.
            reason = f": {error}" if isinstance(error, httpx.NetworkError | httpx.UnsupportedProtocol) else "."
            raise UnavailableError(
                "no_answer", f"Check HEADSCARP_URL and HEADSCARP_KEY. {address} cannot be used{reason}"
            ) from None
        yield client


def check_response(response: httpx.Response) -> httpx.Response:
    """Return `response` if it is successful, and otherwise raise the error that it represents.

    The statuses 502, 503 and 504 raise `httpx.NetworkError`, so that the request is retried.
    """
    if response.is_success:
        return response
    response.read()
    is_problem = response.headers.get("content-type") == "application/problem+json"
    if response.status_code in (502, 503, 504):
        raise httpx.NetworkError(response.json()["detail"] if is_problem else response.reason_phrase)
    if is_problem:
        raise convert_problem_to_error(response.json())
    raise UnavailableError(
        "not_headscarp", f"Something other than Headscarp answered {response.status_code} at {response.url}."
    )


def _create_idempotency_header() -> dict[str, str]:
    return {"Idempotency-Key": str(uuid.uuid4())}


def _retry_on_transport_error[Result](send_request: Callable[[], Result]) -> Result:
    first_failure_time = None

    # `stop_after_delay` counts from the start of the first attempt, which for a large upload can exceed the timeout.
    def has_timed_out(_state: RetryCallState) -> bool:
        nonlocal first_failure_time
        first_failure_time = first_failure_time or time.monotonic()
        return time.monotonic() - first_failure_time > _RETRY_TIMEOUT_SECONDS

    retrying = Retrying(
        retry=retry_if_exception_type(httpx.TransportError),
        wait=wait_fixed(_RETRY_DELAY_SECONDS),
        stop=has_timed_out,
        reraise=True,
    )
    try:
        return retrying(send_request)
    except httpx.TransportError as error:
        raise UnavailableError("no_answer", f"The server has stopped answering: {error}") from None
