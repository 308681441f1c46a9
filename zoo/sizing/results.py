"""The answer, as data. `zoo.sizing.words` puts it into sentences and tables."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True)
class Target:
    served: float  # the share of all requests that are played
    within_min: float  # from the request to the pick-up


@dataclass(frozen=True)
class Service:
    """What one fleet did over some days. A figure over no requests is None."""

    vehicles: int
    supply: float | None  # the share of the logged shifts, if those were played
    seeds: int
    requests_a_day: float
    on_time: float  # the share of all requests that were picked up within the target's minutes
    on_time_if_slower: float  # the same, had each pick-up come a minute later
    service_rate: float  # the share that were picked up at all
    wait_min: float | None  # the mean over those
    occupancy: float | None
    empty_share: float | None
    km: float  # a day, like the next
    shift_hours: float
    by_day: dict[str, float | None]  # `on_time`, like the next
    by_hour: list[float | None]


@dataclass(frozen=True)
class Option:
    """One policy with one number of seats. Where no fleet meets the target, `vehicles` is None."""

    policy: str
    seats: int
    curve: list[Service]  # every size that was played on the sizing days
    vehicles: int | None = None
    supply: float | None = None
    standard_error: float | None = None  # of `vehicles` between seeds, as a share of it
    check: Service | None = None  # that fleet on the later days
    settings: dict[str, Any] = field(default_factory=dict)  # the street's fields with which `eval` plays that fleet
    misses: dict[str, float] = field(default_factory=dict)  # else why the largest fleet fails, as shares of requests
    reach: str | None = None  # a sentence, where it is the area and not the orders that needs that fleet

    @property
    def chosen(self) -> Service:
        """The answer, or else the largest fleet that was played."""
        return next((service for service in self.curve if service.vehicles == self.vehicles), self.curve[-1])


@dataclass(frozen=True)
class Sizing:
    """What `results.json` holds."""

    vehicles: int | None  # the best option's, like the next
    supply: float | None
    answer: list[str]  # in sentences
    target: Target
    options: list[Option]  # the smallest fleet first
    logged_peak: int | None  # the most vehicles that the log has on shift at once, if its shifts were played
    days: list[str]
    check_days: list[str]
    seed: int  # the first
    scenario: dict[str, Any]
    city: dict[str, str]
    data: dict[str, Any]  # the data summary
    left_out: dict[str, int] = field(default_factory=dict)  # its dropped rows that are real trips, by reason
    with_delays: Option | None = None  # the best option with a real platform's delays, where the data's are not known
    logged_wait_min: float | None = None  # the mean of the real riders, where the data has it

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __str__(self) -> str:
        return "\n".join(self.answer)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def rows(self) -> list[dict[str, Any]]:
        """The curves: a row for each policy, number of seats and size."""
        return [
            {"policy": option.policy, "seats": option.seats}
            | {key: value for key, value in vars(service).items() if not key.startswith("by_")}
            for option in self.options
            for service in option.curve
        ]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())
