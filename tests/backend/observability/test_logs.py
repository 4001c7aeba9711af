"""Log formatting, redaction and the non-blocking handler."""

import json
import logging
import subprocess
import sys

import pytest

from headscarp_backend.observability.logs import JsonFormatter, TextFormatter

FORGED_TEXT = 'a.tif\n{"level": "info"}\r12:00:00 Job ended\x1b[2K\u2028x\x85y\udc80'


def make_record(text):
    record = logging.LogRecord("a", logging.ERROR, "", 0, text, (), (ValueError, ValueError(text), None))
    record.fields = {"name": text}
    return record


def test_user_text_cannot_forge_a_line_or_emit_control_characters():
    (line,) = JsonFormatter().format(make_record(FORGED_TEXT)).splitlines()
    assert json.loads(line)["message"] == FORGED_TEXT
    first, *rest = TextFormatter().format(make_record(FORGED_TEXT)).split("\n")
    assert all(line.isprintable() for line in (first, *rest))
    assert {line[:4] for line in rest} == {"  | "}


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
@pytest.mark.parametrize(
    "quoted",
    ["hs_secret-secret_secret", "redis://:secret@host", "host=a password=secret", "/a.png?style=b&token=secret"],
)
def test_secret_in_an_error_message_is_redacted(formatter, quoted):
    output = formatter.format(make_record(f"Cannot use {quoted} here"))
    assert ("secret" in output, output.count("here")) == (False, 3)


def build_logging_command(program):
    preamble = """
import logging, threading
from headscarp_backend.observability.logs import REQUEST_ID, add_log_fields, configure_logging
from headscarp_backend.settings import Settings
configure_logging(Settings(log_format="json", log_level="info"), worker="first")
"""
    return [sys.executable, "-c", preamble + program]


def collect_log_records(program):
    result = subprocess.run(build_logging_command(program), capture_output=True, text=True, check=True, timeout=60)
    return [json.loads(line) for line in result.stderr.splitlines()]


def test_blocked_standard_error_stalls_neither_logging_nor_exit_and_queue_stays_bounded():
    command = build_logging_command("""
for _ in range(15_000):
    logging.warning("A line")
logging.warning("%d", "not a number")
print(logging.getLogger().handlers[0].queue.qsize(), flush=True)
""")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.wait(60) == 0
            assert 0 < int(process.stdout.read()) <= 10_000
        finally:
            process.kill()


def test_records_have_their_context_fields_and_are_flushed_at_exit():
    records = collect_log_records("""
with add_log_fields(job_id="job"):
    thread = threading.Thread(target=logging.warning, args=["In a job"])
    thread.start()
    thread.join()
REQUEST_ID.set("request")
logging.warning("In a request")
""")
    assert [(record["worker"], record.get("job_id"), record.get("request_id")) for record in records] == [
        ("first", "job", None),
        ("first", None, "request"),
    ]


def test_formatting_error_is_logged_without_the_arguments():
    (record,) = collect_log_records('logging.warning("%d", "sec" + "ret")')
    assert "TypeError" in record["exception"]
    assert "secret" not in str(record)
