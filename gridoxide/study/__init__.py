"""The study file: which grid to simulate, what happens to it, and what a host sees."""

from gridoxide.study.actions import Action, Event
from gridoxide.study.bundle import bundle_study
from gridoxide.study.load import Draft, StudySource, load_action, load_study, read_draft
from gridoxide.study.models import ModelChange
from gridoxide.study.relays import Relay
from gridoxide.study.schema import Study

__all__ = [
    "Action",
    "Draft",
    "Event",
    "ModelChange",
    "Relay",
    "Study",
    "StudySource",
    "bundle_study",
    "load_action",
    "load_study",
    "read_draft",
]
