"""One grid in several parts: `planning` writes their studies, and `running` keeps them in step."""
