"""Hold back an ASGI response, so that a middleware can inspect it and finish its own work before it is sent."""

from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send


@dataclass
class BufferedResponse:
    """Records the response that an application passes to `record_message`. Called as an application, it sends it."""

    is_error_only: bool = False
    """Whether to discard the body of a successful response, which can be a large file."""
    _messages: list[Message] = field(default_factory=list)

    @property
    def status(self) -> int:
        """The status code."""
        return self._messages[0]["status"]

    @property
    def headers(self) -> Headers:
        """The response's headers."""
        return Headers(raw=self._messages[0]["headers"])

    @property
    def body(self) -> bytes:
        """The concatenated chunks of the body."""
        return b"".join(message.get("body", b"") for message in self._messages)

    async def record_message(self, message: Message) -> None:
        """Store `message`. Pass this method to an application as its `send`."""
        if not (self.is_error_only and self._messages and self.status < 400):
            self._messages.append(message)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for message in self._messages:
            await send(message)
