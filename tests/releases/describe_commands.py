"""Print the commands of the `headscarp` script in `sys.argv[1]` as JSON, in the format of `interface.py`.

This runs in the described release's own interpreter. It intercepts the call of the Typer application, so it depends
neither on the release's module names nor on the layout of `--help`.
"""

import json
import runpy
import sys

import typer


def describe_command(command, path):
    members, argument_count = {}, 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            argument_count += 1
            names = [f"argument {argument_count} {parameter.name}"]
        else:
            names = [f"option {flag}" for flag in (*parameter.opts, *parameter.secondary_opts)]
        members |= dict.fromkeys(names, False) | {names[0]: parameter.required}
        members |= {f"{names[0]} = {choice}": False for choice in parameter.type_descriptor.choices or ()}
    interface = {f"command {path}": members}
    for name, subcommand in getattr(command, "commands", {}).items():
        interface |= describe_command(subcommand, f"{path} {name}")
    return interface


def print_commands(application, *_arguments, **_options):
    print(json.dumps(describe_command(typer.main.get_command(application), "headscarp")))


if __name__ == "__main__":
    typer.Typer.__call__ = print_commands
    runpy.run_path(sys.argv[1], run_name="__main__")
