"""All that the engine reads and writes. A "position" is an index into the vector of unknowns."""

import math

from gridoxide.assembly import Factors, LinearSystem
from gridoxide.compiler import DeviceArrays
from gridoxide.engine.step.tableau import Tableau
from gridoxide.engine.watch.tables import Watch
from gridoxide.native import (
    Addresses,
    Constants,
    Floats,
    Indices,
    Ints,
    IntScratch,
    Scratch,
    Struct,
    Unsaved,
)

# What an entry point returns.
DONE, PAUSED, WITHHELD = range(3)
NEWTON_FAILED, SINGULAR, CRAWLING, VOLTAGE_DIVERGED, SPEED_DIVERGED, UNKNOWN_CODE = range(3, 9)
# What the changes made at this instant call for, in rising order.
NOTHING, ROW_ONLY, ANALOGUE, JUMP, SWITCHING = range(5)
# What a row of the devices' lanes holds. A terminal's rows are currents, for its bus to balance.
TERMINAL_ROW, ALGEBRAIC_ROW, STATE_ROW, ANGLE_ROW = range(4)


class Options(Struct):
    tolerance: float
    implicit_share: float  # `a` of the rule: ½ for trapezoidal, 1 for backward Euler
    damping_steps: int
    damps_by_euler: bool  # or else by filtering the rates
    base_mva: float
    frequency: float
    eases: bool  # some device has a nonlinear current, and reads `ease`
    skips_passive: bool  # so many buses have no device that it pays to pass over them
    row_every_step: bool  # or only on the row clock's grid, and at events
    rows_per_step: int  # the most that a step and its events can record


class Clock(Struct):
    step: float
    # Grid point k is k·numerator/denominator, which gives the decimal time that users write.
    numerator: float
    denominator: float
    tick: int = 0  # the last grid point reached
    time: float = 0.0
    on_grid: bool = True
    damped_until: float = 0.0


class Counts(Struct):
    steps: int = 0
    newton_iterations: int = 0
    factorizations: int = 0
    events_applied: int = 0
    switchings: int = 0
    debt: float = 0.0  # work beyond what the time passed allows


class StepEquations(Struct):
    """The step's equations, `mass·(x − start) = weight·rates + history`, position by position.

    A fixed step's history follows from the rates at its start and the frame's turn.
    """

    first_device: int  # in rows of lanes; bus voltages come before it
    time_constant: Floats
    is_state: Constants
    is_algebraic: Constants  # in a spare lane, neither is 1
    is_angle: Constants
    row_kind: Indices  # by row of lanes
    start: Floats
    start_rates: Floats
    is_balanced: bool = False  # as `Newton.is_balanced`, of the start
    has_currents: bool = False  # as `Newton.has_currents`, likewise
    damped_rates: Scratch
    is_damped: bool = False  # those stand in for `start_rates`
    mass: Scratch
    weight: Scratch
    history: Scratch  # of an adaptive step's stage
    has_history: bool = False
    # `mass` and `weight` are as the last step left them, and so suit another of its length.
    is_weighed: Unsaved = 0
    length: float = 0.0  # of the step; 0 at an event
    new_weight: float = 0.0  # a·h
    old_weight: float = 0.0  # b·h
    turn: float = 0.0  # of the frame


class Newton(Struct):
    vector: Scratch  # the residual, and then the correction
    before: Scratch  # x ahead of the last correction
    eased: Scratch  # the solution with linear loads
    origin: Scratch  # x as relaxing began
    sizes: Scratch  # the largest residual of each half, a cache line apart
    leads: bool = False  # only the devices have been predicted
    is_balanced: bool = False  # x solves the equations of the buses with no device or tie
    starts_balanced: bool = False  # so does the x from which the next solve begins
    has_currents: bool = False  # the terminals' rates add up to exactly what the network draws
    stale: bool = True  # the chosen set of factors must be made again
    relaxes: bool = False  # the last resort, for when no solution is near
    has_passed_nose: bool = False  # while it relaxed
    may_be_reversed: bool = True  # the last solution was on an unstable branch, as a start may be
    bus_residual: float = 0.0  # the largest, as last evaluated
    device_residual: float = 0.0
    worst: int = 0  # the position to blame for a failure; the bus, if its voltage has diverged


class Pieces(Struct):
    """The batches, cut where the halves meet. Their lines of the layout follow the batches' own."""

    batch: Indices
    start: Indices  # by half


class KeptFactors(Struct):
    """What is known of each set of factors."""

    weight: Floats  # the rows' `new_weight` when it was made
    growth: Floats  # the sum of its multipliers; infinite once an admittance has changed
    mean: Floats  # of the iterations in its last few solves
    best_mean: Floats  # since it was made
    wasted: Floats  # iterations beyond that
    last_cut: int = 0  # which set for cut steps was used last


class Predictor(Struct):
    """The mean slope of x over each of the last few steps, in a ring."""

    slopes: Floats  # in single precision, which is ample for a guess
    lengths: Floats
    last_jump: Floats  # of x, at a small change of input
    next_jump: Floats  # a guess
    trusts_jump: bool = False
    is_smooth: bool = False  # the step that has been solved needed no jump of the voltages
    newest: int = 0
    known: int = 0  # how many slopes are valid
    has_kink: bool = False  # an input has changed since the last step
    had_kink: bool = False  # or before it


class Adaptive(Struct):
    accuracy: float  # 0 for a fixed step, which leaves the arrays empty
    longest: float
    next_length: float
    tableau: Tableau
    stages: Scratch  # for each row of lanes, all of its stages
    dense_terms: Scratch  # likewise, the three terms of the dense output
    end: Scratch
    drift: Scratch
    length: float = 0.0  # of the step last tried
    turn: float = 0.0
    error: float = 0.0  # as a share of the accuracy
    in_use: bool = False  # a relay's trial steps are Rosenbrock steps
    has_given_way: bool = False  # to the fixed step, since its own were too short


class Growth(Struct):
    """The adaptive method's last search for a mode that grows."""

    voltages: Floats
    checked_at: float = -math.inf
    has_switched: bool = True  # since then
    longest: float = math.inf  # step that follows the mode which was found
    is_told: bool = False  # of that mode


class Ranges(Struct):
    """What has been found beyond the physical range."""

    told_voltage: Floats  # of each bus, when it was last reported
    told_speed: bool = False
    reached: float = 0.0  # the value at which the run diverged


class Limits(Struct):
    position: Indices
    side_slot: Indices  # in the devices' data: -1 or 1 while latched
    bounds_slot: Indices
    side: Floats  # at the last accepted point
    row_start: Indices  # by row of lanes, whose limits follow each other from its first lane on
    row_is_latched: Ints  # in `side`
    touched: IntScratch  # the rows that are on or beyond a limit
    is_overtaken: bool = False  # at this instant, a bound has jumped past its state
    touched_count: Unsaved = 0


class Network(Struct):
    """Admittances are (g, b) pairs. The system's blocks are each bus's, then two a branch."""

    shunt: Constants  # those that the file has in service
    fault: Floats
    stepped: Floats  # load steps and held inputs, as (p, q) at the starting voltage
    held: Floats
    starting_load: Floats  # the demand at each bus, which a share is of
    is_negative: Ints  # load steps have shed more than it has
    inverse_start_vm_squared: Floats
    base_current: Constants  # kA
    first_load: Indices  # by bus, in `load_order`
    load_order: Indices
    entries: Floats  # the matrix in half the memory of its blocks, for the residual
    changed_at: int = 0  # the tick at which they last did
    # The entries in the rows of the buses that have a device or a tie.
    driving_start: Indices  # by half
    driving_entry: Indices
    driving_row: Indices
    driving_column: Indices
    dead_count: int = 0
    connected: Floats  # the sum of each bus's shunt and branch ends
    live: Ints
    island: IntScratch
    island_size: IntScratch


class Branches(Struct):
    from_bus: Indices
    to_bus: Indices
    two_port: Floats  # ff, ft, tf and tt, with any fault along it, at the file's tap
    end_closed: Floats
    closed: Floats  # at both ends, as of the last switching
    tie: Indices  # its place among the system's ties; -1 if it has an impedance
    tap: Floats  # steps from the file's position
    tap_range: Constants
    tap_share: Constants  # of the file's ratio, for each step
    tap_turn: Constants  # rad of phase shift, for each step
    ratio: Constants
    untapped: Constants  # the part of ff that the tap does not scale
    current_slot: Indices  # (real, imaginary) that a device adds, as observed; -1 if none does


class Mirrors(Struct):
    """Numbers of a branch that a device keeps a copy of."""

    branch: Indices
    item: Indices
    slot: Indices


class Loads(Struct):
    """All that draws an admittance's current at a bus: loads, shunts and units with no model."""

    bus: Indices
    online: Floats
    size: Floats
    shed: Floats
    dropped: Floats
    admittance: Floats
    in_shunt: Constants  # what the bus's shunt holds of it already
    demand: Floats  # the active power that it starts with; 0 unless it is a consumer
    total: Indices
    # Of the device that draws the rest of its current; -1 if there is none.
    online_slot: Indices
    share_slot: Indices
    power_slot: Indices  # (p, q), as observed


class Powers(Struct):
    """The other devices whose power is part of a total."""

    bus: Indices
    total: Indices
    sign: Constants
    power_slot: Indices  # (MW, Mvar), as observed


class Sources(Struct):
    """The units that can energise an island."""

    bus: Indices
    online_slot: Indices
    speed_position: Indices  # of those that have an inertia
    inertia: Floats
    infinite: Indices
    row_start: Indices  # by row of lanes, whose sources follow each other from its first lane on


class Meters(Struct):
    frame: float = 0.0  # how far the frame has turned beyond nominal frequency
    frame_error: float = 0.0  # what rounding has added to that sum
    angle: Floats  # of each bus, unwrapped; in the frame, so that it stays small and precise
    angle_rate: Floats  # through a lag
    acceleration: Floats  # the rate of that, through another


class HeldMeters(Struct):
    """The meters of the accepted point, while a trial has moved them on."""

    is_in_use: bool = False
    frame: float = 0.0
    frame_error: float = 0.0
    angle: Scratch
    angle_rate: Scratch
    acceleration: Scratch


class Probes(Struct):
    kind: Indices
    index: Indices
    run: Indices  # how many from here on are alike: of one kind and, for a bus's, at the next buses


class Writes(Struct):
    operation: Indices
    target: Indices
    slot: Indices
    value: Scratch


class Commands(Struct):
    """The study's events, and then each relay's action. A command is a run of writes."""

    first_write: Indices
    writes: Writes
    met_unknown_code: bool = False
    has_row: bool = True  # this instant is one that is recorded
    withheld: bool = False  # what is due at this instant waits for the next advance
    withholds_sequels: bool = False  # so does a relay that this instant's actions set off
    pending: int = NOTHING
    has_stepped: bool = False  # a load step is pending
    moved: float = 0.0  # the largest change of a set-point that is pending


class Events(Struct):
    time: Floats  # infinite for one that is switched off
    order: Ints
    next: int = 0


class Profiles(Struct):
    """The points of all profiles, in order of time. Each ramps to `end_value` if `end` is later."""

    time: Constants
    input: Indices
    value: Constants
    end: Constants
    end_value: Constants
    next: int = 0


class Answers(Struct):
    """For each axis of each port, an answer of its partner and what is known by then."""

    power: Floats
    vm: Floats  # that it answered
    time: Floats
    interval: Floats  # since the answer before
    sound_power: Floats  # the last answer to a sound voltage, which may be this one
    sound_vm: Floats
    sound_time: Floats
    is_passive: Ints  # it has behaved as an admittance in this dip
    kept: Floats  # the share of its admittance that has not dropped out in it
    added: Floats  # and the admittance that has come in


class Exchanges(Struct):
    """For each port: its last exchange, and the run of exchanges at which its voltage moved."""

    time: Floats
    voltage: Floats
    vm: Floats
    last_vm: Floats  # at the exchange before
    has_moved_again: Ints  # within the last exchange
    moves: Ints
    pauses: Ints
    origin: Floats  # the voltage before the run
    travel: Floats  # of the voltage, in each half of the run
    current_travel: Floats  # the changes that the answers made to the current
    impedance: Floats  # of the grid
    told: Ints


class Swings(Struct):
    """For each axis: the half cycles through which the partner's answers have gone."""

    origin: Floats  # the power at which this one began
    reached: Floats  # and the furthest from there
    last_span: Floats
    span_before: Floats
    growing: Ints  # how many in a row have grown
    first_span: Floats  # ahead of those
    began: Floats  # the time of that
    told: Ints  # by port


class Ports(Struct):
    bus: Indices
    exponent: Indices  # of the voltage, in the power that it holds
    knee: Constants
    is_lagging: Indices
    period: Constants  # of its exchanges, as far as the study says
    input: Indices  # by axis
    slot: Indices  # the settings of each axis
    pqbrak: float
    start_vm: Floats
    latest: Answers
    earlier: Answers  # as of the instant before, so that an answer can be given again
    recovered_at: Floats  # by axis: since when a dip that the latest answer saw has been over
    told_bounded: Ints
    exchanges: Exchanges
    swings: Swings
    stated_vm: float = -1.0  # the voltage at which a power is given, if the host says


class Boundaries(Struct):
    """Where the grid holds an equivalent of a stiff partner, or of a split grid's other parts."""

    bus: Indices  # of each partner
    slot: Indices  # the settings of each
    island: Ints  # of each partner's bus
    far_faults: int = 0  # that are on in the other parts


class CutRates(Struct):
    """How the parts of a split grid share the two linear solves of a damped step.

    Both arrays hold a phasor for each shared bus, for the first solve and then for the second.
    """

    bus: Indices
    source: Scratch  # of the others' equivalent
    voltage: Scratch  # that results
    is_held: Unsaved = 0  # `source` is in force
    is_noted: Unsaved = 0  # a step has filled `voltage`, and later ones leave it alone


class Areas(Struct):
    of_bus: Indices
    border_start: Indices  # by area
    border_end: Indices  # 2·branch, and one more if its `to` end is the one in the area
    load: Floats  # at the start
    scheduled: Floats  # MW: the interchange at the start
    bias: Floats  # MW per Hz


class Inputs(Struct):
    target: Indices
    slot: Indices
    scale: Constants
    form: Indices
    held: Floats  # what the host last gave


class Tuning(Struct):
    """The numbers that a batch's `tune` kernel derives, and where each belongs."""

    first_copy: Indices  # by device, counted through all batches
    first_device: Indices  # by batch
    source: Indices
    array: Indices
    index: Indices


class Samplers(Struct):
    """Free-standing controllers, which read outputs and drive inputs at set times."""

    period: Constants  # 0 for the step
    due: Floats
    must_solve: Indices  # it has algebraic equations, which lie between reading and driving
    is_driving: Ints
    reader: Indices  # for each reading, its controller
    reads: Probes
    read_slot: Indices
    readings: Scratch
    driver: Indices
    drive_slot: Indices  # as observed
    drive_input: Indices
    was_refused: Ints


class Ramps(Struct):
    input: Ints
    of_input: Ints  # 1 + the input's ramp; 0 if it has none
    times: Floats  # (begin, end) pairs
    values: Floats
    count: int = 0


class Conditions(Struct):
    """What relays watch. A condition is met while its signal's level is above its bound."""

    probes: Probes  # by signal
    sign: Constants  # 1 for above, and -1 for below; the level is this times the value
    relative: Indices
    offset: Floats  # the starting value of a relative one
    level: Floats  # at the accepted point
    slope: Floats  # over the last step
    last_length: float = 0.0
    first: Indices  # of its conditions, which follow in rising order
    unmet: Ints  # the first of them that is not met
    bound: Constants  # by condition
    signal: Indices
    relay: Indices


class Relays(Struct):
    first_condition: Indices  # a place in `conditions`
    conditions: Indices  # each relay's own, and then those under which it does not pick up
    blocked: Floats  # by a host or an event
    is_reblocked: bool = False  # since the last point
    table: Indices  # the place in `blocked` and `any_tripped` that it shares with others
    times: Floats  # delay, breaker time, and the time between firings
    value_slot: Indices  # as observed, if its action sets a model's value; otherwise -1
    repeating: Indices
    is_quiet: Indices  # an action that changes nothing draws no warning
    holding: Ints
    tripped: Ints
    any_tripped: Ints
    since: Floats
    due: Floats
    last_fired: Floats
    acts_at: Floats  # once its breaker has been told
    crossed_at: Floats  # for that action
    timers: Floats
    chosen: IntScratch


class Crossings(Struct):
    """The relays whose conditions have begun in the step that is being solved."""

    sought: IntScratch
    sought_count: int = 0
    searched_at: float = -math.inf  # where the last search ended
    estimated: IntScratch
    estimates: Scratch  # of the times
    estimate_count: int = 0


class Memories(Struct):
    """Latches, timers and delays: each reads an observed slot and writes data slots."""

    batch: Indices  # those that have any
    source: Indices
    target: Indices
    delay_source: Indices
    delay_past: Indices
    delay_share: Indices
    delay_length: Floats
    times: Floats  # a ring
    values: Floats  # every delay's source at each of those times
    newest: int = 0  # counted from the start, not wrapped


class Journal(Struct):
    """What the host collects after each call."""

    rows: Scratch
    row_count: Unsaved = 0
    row_capacity: Unsaved = 0  # 0 while nothing is recorded
    overview_columns: Unsaved = 0  # that each row has beyond the outputs
    readings: Scratch  # each output, and then one more for any other signal
    notice_kind: IntScratch
    notice_index: IntScratch
    notice_time: Scratch
    notice_detail: Scratch
    notice_count: Unsaved = 0
    observed: Unsaved = 0  # 1 while the devices' `observed` matches x


class Readout(Struct):
    """A host's own choice of outputs, and room for their values."""

    probes: Probes
    values: Scratch


class Writeout(Struct):
    """A host's own choice of inputs, and the values that it gives them."""

    inputs: Indices
    values: Scratch


class Engine(Struct):
    options: Options
    clock: Clock
    row_clock: Clock
    counts: Counts
    system: LinearSystem
    factors: Factors
    kept: KeptFactors
    devices: DeviceArrays
    pieces: Pieces
    equations: StepEquations
    newton: Newton
    predictor: Predictor
    adaptive: Adaptive
    growth: Growth
    ranges: Ranges
    limits: Limits
    network: Network
    branches: Branches
    mirrors: Mirrors
    loads: Loads
    powers: Powers
    sources: Sources
    held: HeldMeters
    meters: Meters
    outputs: Probes
    fixed_outputs: Floats
    commands: Commands
    events: Events
    profiles: Profiles
    ports: Ports
    boundaries: Boundaries
    areas: Areas
    cut_rates: CutRates
    inputs: Inputs
    ramps: Ramps
    tuning: Tuning
    samplers: Samplers
    conditions: Conditions
    relays: Relays
    crossings: Crossings
    memories: Memories
    watch: Watch
    journal: Journal
    changed: IntScratch  # for each shelf, since a checkpoint last matched it
    follower: Addresses  # a function and its struct; 0 unless something follows the run
    team: IntScratch  # where two threads hand each other work
