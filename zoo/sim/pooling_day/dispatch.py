"""A minute of the benchmark, with all its rounds, on the caller's tables."""

from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from zoo.city import DAY_MIN
from zoo.sim.dispatch.decision import STOPS, Call, Decision, Dispatcher
from zoo.sim.dispatch.insertion import decide_by_insertion
from zoo.sim.dispatch.observation import ServiceObservation
from zoo.sim.pooling.policy import serving_leftovers
from zoo.sim.pooling.simulator import MAX_WAITING_ORDERS
from zoo.sim.pooling_day.observation import PoolingDayObservation
from zoo.sim.pooling_day.rules import MAX_VEHICLES


@dataclass(frozen=True, eq=False)
class PoolingDayService(ServiceObservation, PoolingDayObservation):
    pass


def decide(call: Call) -> Decision:
    """`window_min` changes nothing. Unlike in the other tasks, a decision belongs to the minute that it begins."""
    scenario, city, minute = call.scenario, call.present.city, call.present.clock.minute % DAY_MIN
    clock = {"hour": int(minute // 60), "minute": minute, "elapsed_min": (minute - scenario.start_minute) % DAY_MIN}
    observe = partial(PoolingDayService, city=city, scenario=scenario, **clock)
    return decide_by_insertion(call, serving_leftovers(call.policy, call.policy), observe, in_rounds=True)


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_WAITING_ORDERS, attrgetter("capacity"), lambda _: STOPS, decide)
