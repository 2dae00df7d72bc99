"""Takes a federate that has joined through HELICS's initialising mode, and into execution."""

from gridoxide.errors import listing
from gridoxide_federate.exchange.departures import Departures
from gridoxide_federate.exchange.inbox import Inbox
from gridoxide_federate.exchange.loop import Exchange
from gridoxide_federate.exchange.parts import Parts
from gridoxide_federate.messages.endpoints import check_partners
from gridoxide_federate.shared.context import Context

# A partner may take some rounds to make its links: HELICS's connector takes up to three.
_LINKING_ROUNDS = 3
_QUERY_LIMIT = 5.0  # s: a query is never answered if its partner leaves just then


def start_up(context: Context, parts: Parts) -> Exchange:
    """Returns the exchange, ready to run from time 0."""
    wait_for = context.supervisor.wait_for
    wait_for(_enter_initialisation, context, parts)
    if parts.cut:
        parts.cut.join()
    inbox, departures = wait_for(_connect, context, parts)
    _enter_execution(context, parts, inbox)
    return Exchange(context, parts, inbox, departures)


def _enter_initialisation(context: Context, parts: Parts) -> None:
    """Registers the inputs, and makes the links that must follow the partners' own."""
    helics, subscriptions = context.helics, parts.subscriptions
    subscriptions.register()
    if subscriptions.feeds or parts.endpoints:
        for _ in range(_LINKING_ROUNDS):
            helics.await_registrations()
        subscriptions.separate()
        for endpoint in parts.commands.endpoints:
            endpoint.add_sources()
        helics.await_registrations()
        context.partners.survey()
    helics.enter_initializing()


def _connect(context: Context, parts: Parts) -> tuple[Inbox, Departures]:
    """Checks the links, which are now all made, and learns who sends to the grid."""
    context.partners.find_loop()
    parts.subscriptions.check_connections()
    check_partners(context, parts.endpoints)
    inbox = Inbox(context, parts)
    sending = {name for endpoint in parts.commands.endpoints for name in endpoint.partners}
    commanders = context.partners.owners_of(sending)
    departures = Departures(context, parts.subscriptions.feeds, commanders)
    context.clock.choose_policy(inbox.has_senders)
    return inbox, departures


def _enter_execution(context: Context, parts: Parts, inbox: Inbox) -> None:
    for names in (*parts.subscriptions.names, *parts.outputs.names):
        names.publish()
    parts.start.enter_execution(inbox.listen)
    # A partner may have chosen its policy or its period in initialising mode.
    supervisor, partners = context.supervisor, context.partners
    limit = min(_QUERY_LIMIT, supervisor.timeout / 2)
    supervisor.wait_for(supervisor.briefly, partners.read_settings, limit)
    context.clock.choose_policy(inbox.has_senders)
    if parts.cut and partners.loop_ends_restrictive and not partners.broker_keeps_time:
        context.warn(
            "A partner with the restrictive time policy feeds this part, but hears only another. "
            "If that stops time, start the broker with --globaltime."
        )
    if mistimed := partners.mistimed():
        context.warn(
            f"These partners get their values through two others: {listing(mistimed)}. HELICS "
            "may then grant them time too soon, so that they miss values and runs differ: "
            "start the broker with --globaltime."
        )
