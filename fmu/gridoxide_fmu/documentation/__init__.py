"""The archive's documentation folder: its page, its licences, and what it needs from outside."""

from gridoxide_fmu.documentation.folder import Binary, documentation_files

__all__ = ["Binary", "documentation_files"]
