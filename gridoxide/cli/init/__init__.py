"""`gridoxide init`: writes a first study for a user's case files."""

from gridoxide.cli.init.command import init

__all__ = ["init"]
