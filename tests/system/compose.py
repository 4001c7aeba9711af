"""Run the compose file's commands as local processes on loopback, each with its own data directory."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from headscarp_backend.settings import Settings
from headscarp_backend.storage.conda_packages import ensure_server_binaries

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"


def load_services(variables):
    """Parse the services, interpolating `${NAME:-default}` and `${NAME:?message}` as Compose does."""

    def substitute_variable(match):
        return variables[match[1]] if match[2] == "?" else variables.get(match[1], match[3])

    text = json.dumps(yaml.safe_load(COMPOSE_FILE.read_text())["services"])
    while (substituted := re.sub(r"\$\{(\w+):([-?])([^{}]*)\}", substitute_variable, text)) != text:
        text = substituted
    return json.loads(text.replace("$$", "$"))


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class ComposeStack(ExitStack):
    """The services of the compose file. Only addresses and directories differ from those in the containers."""

    def __init__(self, directory, database_url, variables):
        super().__init__()
        self.directory = directory
        self.services = load_services(variables)
        self.processes = {}
        port, redis_port = find_free_port(), find_free_port()
        self.address = f"http://127.0.0.1:{port}"
        self._replacements = {
            "0.0.0.0": "127.0.0.1",
            "8000": str(port),
            "/tmp/": f"{directory}/",
            '--save ""': f'--save "" --bind 127.0.0.1 --port {redis_port}',
            "redis-cli": f"redis-cli -p {redis_port}",
            "@redis:6379": f"@127.0.0.1:{redis_port}",
            "postgresql://headscarp@postgis:5432/headscarp": database_url,
        }

    def start_service(self, name):
        with (self.directory / f"{name}.log").open("a") as log:
            process = self._spawn_process(
                subprocess.Popen, name, self.services[name]["command"], stdout=log, stderr=log
            )
        self.processes[name] = process
        self.callback(self.stop_service, name)

    def stop_service(self, name):
        self.processes[name].terminate()
        return self.processes[name].wait(30)

    def run_command(self, name, *command, **environment):
        """Run `command` in the environment of the service `name`, like `docker compose run`."""
        options = {"capture_output": True, "text": True, "timeout": 300, "environment": environment}
        return self._spawn_process(subprocess.run, name, command or self.services[name]["command"], **options)

    def is_healthy(self, name):
        kind, *command = self.services[name]["healthcheck"]["test"]
        return self.run_command(name, *["sh", "-c"] * (kind == "CMD-SHELL"), *command).returncode == 0

    def read_log(self, name):
        return (self.directory / f"{name}.log").read_text()

    def find_log_records(self, name, **fields):
        """Return the log records of the service `name` that have `fields`. Every line must be JSON."""
        complete_lines = self.read_log(name).split("\n")[:-1]
        return [record for record in map(json.loads, complete_lines) if fields.items() <= record.items()]

    def _spawn_process(self, spawn_function, name, command, environment=(), **options):
        def replace_addresses(text):
            return re.sub(
                "|".join(map(re.escape, self._replacements)), lambda match: self._replacements[match[0]], text
            )

        search_path = Path(sys.executable).parent, ensure_server_binaries(Settings().programs_dir), os.environ["PATH"]
        variables = {
            **{key: value for key, value in os.environ.items() if not key.startswith("HEADSCARP_")},
            **{key: replace_addresses(value) for key, value in self.services[name]["environment"].items()},
            "PATH": os.pathsep.join(map(str, search_path)),
            "LC_ALL": "C.UTF-8",
            "HEADSCARP_DATA_DIR": str(self.directory / name),
            **dict(environment),
        }
        arguments = [replace_addresses(argument) if isinstance(argument, str) else argument for argument in command]
        return spawn_function(arguments, env=variables, cwd="/", **options)
