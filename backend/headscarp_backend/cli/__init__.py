"""The `headscarp` command. Heavy modules are imported lazily, so that `--help` and short commands start quickly.

Command and option names are public, so each is given explicitly and not derived from a Python name.
"""
