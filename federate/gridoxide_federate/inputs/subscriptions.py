"""Gives each publication that feeds the grid a HELICS input of its own. An input with several
would show only the latest value, and not say whose it is."""

from collections.abc import Iterator

from gridoxide import InputError
from gridoxide.errors import listing
from gridoxide_federate.inputs.feeds import Feed, new_feed
from gridoxide_federate.inputs.wiring import wirings
from gridoxide_federate.outputs.publications import VectorNames
from gridoxide_federate.shared.context import Context

_WAIT_FOR_TYPES = 5.0  # s to wait for the partners' publications, to learn their types
# HELICS refuses to feed a typed input from any other type, even "int" or "boolean".
_MATCHING_TYPES = {
    *("", "def", "any", "json", "string", "char", "uchar", "bool", "time", "named_point"),
    *("double", "float", "int16", "int32", "int64", "uint32", "uint64"),
    *("complex", "complex_f", "vector", "double_vector", "complex_vector"),
}
_DETAILS_SIZE = 250  # bytes, about, with which the broker describes a publication
_Source = tuple[int, int]  # a publication: its federate's number, and its own


class Subscriptions:
    def __init__(self, context: Context):
        self._context, self._helics = context, context.helics
        self.wirings = wirings(context.simulation, context.study)
        vectors = {each.label: each.signals for each in self.wirings if each.shape == "vector"}
        self.names = [
            VectorNames(context, context.default_key(key), vectors[key]) for key in vectors
        ]
        self.feeds = list(self._plan())  # those that are read
        self._registered: list[Feed] = []
        self._split: dict[Feed, int] = {}  # each that had several sources, and how many
        self._is_typed = False

    def register(self) -> None:
        if not self.feeds:
            return
        self._is_typed = self._types_will_match()
        for feed in self.feeds:
            self._register(feed)

    def separate(self) -> None:
        """Splits each input with several sources into one feed for each. Call it once partners
        have made their links, and while more can be made."""
        sources = self._sources()
        taken: set[tuple[_Source, str]] = set()
        planned, self.feeds = self.feeds, []
        for feed in planned:
            # A publication may both target an input and be subscribed to. It counts once.
            new = [each for each in sources[feed] if (each, feed.wiring.label) not in taken]
            taken.update((each, feed.wiring.label) for each in new)
            if len(sources[feed]) <= 1:
                self.feeds += [feed] * (new == sources[feed])
                continue
            keys = [self._helics.query("gid_to_name", f"[{a};{b}]") for a, b in new]
            if not all(keys):
                raise InputError(
                    f"several publications target '{feed.key}', and one has no key.\n"
                    "Give it one, so that the grid can tell their values apart."
                )
            self._split[feed] = len(sources[feed])
            for [key] in sorted(keys):
                self.feeds.append(self._register(feed.for_source(key)))

    def check_connections(self) -> None:
        """Once every partner has joined: refuse what cannot work, and learn the units."""
        sources, context = self._sources(), self._context
        problems = [
            f"several publications reach '{feed.key}', some by a link that HELICS makes too late "
            "to tell their values apart, such as an alias or a pattern.\n"
            f"List their own keys for {feed.wiring.label} in the study."
            for feed in self._registered
            if len(sources[feed]) > self._split.get(feed, 1)
        ]
        if problems := problems or [problem for feed in self.feeds if (problem := feed.connect())]:
            raise InputError("\n".join(problems))
        for feed in self.feeds:
            for number, _ in sources[feed]:
                feed.sender = context.partners.names.get(number, "")
        self._report_idle([feed for feed in self.feeds if not sources[feed]])
        self._report_unheard()

    def _report_unheard(self) -> None:
        config = self._context.config
        keys = set(config.interfaces.unheard) - {feed.publication for feed in self.feeds}
        if keys and (keys := keys.intersection(self._helics.query("root", "publications") or ())):
            self._context.warn(
                f"{config.path}: a subscription with targets does not read its own key. "
                f"Add these to its targets to read them too: {listing(sorted(keys))}."
            )

    def _report_idle(self, idle: list[Feed]) -> None:
        warn, unconnected = self._context.warn, set(idle)
        if absent := [feed.key for feed in idle if not feed.name]:
            warn(f"No federate publishes these optional keys: {listing([*dict.fromkeys(absent)])}.")
        # Drop the named inputs that were added only to show in the broker's queries.
        unused = {each for each in idle if each.name and each.wiring.keys and not each.wiring.name}
        self.feeds = [feed for feed in self.feeds if feed not in unused]
        fed = {signal for feed in self.feeds if feed not in unconnected for signal in feed.signals}
        named = (feed for feed in idle if feed.name and feed not in unused)
        if unfed := [feed for feed in named if fed.isdisjoint(feed.signals)]:
            keys = (feed.publication for feed in unfed if feed.publication)
            hints = "".join(dict.fromkeys(self._context.nearest(e, "publications") for e in keys))
            warn(f"No partner targets these inputs: {listing([e.name for e in unfed])}.{hints}")

    def _plan(self) -> Iterator[Feed]:
        """A feed for each key, and one that partners can target."""
        context = self._context
        named = {
            number: context.key("input", wiring.name, wiring.label)
            for number, wiring in enumerate(self.wirings)
            if wiring.name or not wiring.keys
        }
        for number, wiring in enumerate(self.wirings):
            keys = list(wiring.keys)
            if number in named:
                yield new_feed(context, wiring, keys.pop(0) if keys else None, named[number])
            yield from (new_feed(context, wiring, key) for key in keys)
            # Only an input with a name shows to the broker's queries.
            default = context.default_key(wiring.label)
            if number not in named and not context.is_claimed("input", default):
                yield new_feed(context, wiring, None, context.key("input", default, ""))

    def _register(self, feed: Feed) -> Feed:
        feed.register(self._is_typed)
        self._registered.append(feed)
        return feed

    def _types_will_match(self) -> bool:
        """True if the inputs can be given types. A type is fixed before the senders are known,
        so every publication in the federation must suit it."""
        partners, patience = self._context.partners, self._context.supervisor.timeout / 4
        if not partners.all_ready(min(_WAIT_FOR_TYPES, patience)):
            return False
        if _DETAILS_SIZE * partners.counts().get("publications", 0) > self._helics.largest_transfer:
            return False
        details = self._helics.query("root", "publication_details")
        return bool(details) and all(e["type"] in _MATCHING_TYPES for e in details["publications"])

    def _sources(self) -> dict[Feed, list[_Source]]:
        graph = self._helics.query(self._helics.name, "data_flow_graph") or {}
        # Handles are numbered in the order of their registration.
        inputs = sorted(graph.get("inputs", []), key=lambda each: each["handle"])
        return {
            feed: [(each["federate"], each["handle"]) for each in listed.get("sources", [])]
            for feed, listed in zip(self._registered, inputs, strict=True)
        }
