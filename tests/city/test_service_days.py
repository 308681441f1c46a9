"""Where the days of a table begin and end."""

import numpy as np
import pytest

from zoo.city.service_days import CALENDAR, DayHours, own_dates, service_hours

FIRST = np.datetime64("2024-03-01")
BY_DAY = [2, 1, 1, 1, 0, 1, 3, 8, 10, 9, 8, 8, 8, 8, 8, 9, 10, 10, 10, 8, 6, 5, 4, 2]  # requests in each hour
BY_NIGHT = np.roll(BY_DAY, 6)  # busy from 13:00 to 02:00, and quietest from 09:00 to 11:00


def requests(by_hour, first_hour, hours, scale=20):
    """Evenly through each of so many hours."""
    each = [
        hour + np.arange(0.5, (count := scale * by_hour[hour % 24])) / max(count, 1)
        for hour in range(first_hour, first_hour + hours)
    ]
    return FIRST + (3600 * np.concatenate(each)).astype("timedelta64[s]")


def days(times):
    """Each day's number, and the hours from its midnight to its start and to its end."""
    spans = service_hours(times).spans(times)
    assert [row for span in spans for row in range(len(times))[span.rows]] == list(range(len(times)))
    return [(int((span.date - FIRST).astype(int)), span.start_min // 60, span.end_min // 60) for span in spans]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (requests(BY_DAY, 0, 72), [(0, 0, 24), (1, 0, 24), (2, 0, 24)]),
        (requests([5] * 24, 0, 48), [(0, 0, 24), (1, 0, 24)]),
        (requests(BY_DAY, 3, 24), [(0, 3, 27)]),
        (requests(BY_NIGHT, 0, 24), [(0, 0, 24)]),
        (requests(BY_NIGHT, 0, 72), [(0, 0, 34), (1, 10, 34), (2, 10, 24)]),
        (requests(BY_DAY, 12, 72), [(0, 12, 28), (1, 4, 28), (2, 4, 36)]),
        (np.append(requests(BY_NIGHT, 0, 48), requests(BY_NIGHT, 96, 24)), [(0, 0, 34), (1, 10, 24), (4, 0, 24)]),
        (requests([9, 9] + [0] * 20 + [9, 9], 12, 48), [(0, 12, 36), (1, 12, 36)]),
    ],
    ids=["quiet midnight", "no quiet hour", "from 03:00", "one date", "night", "from noon", "a gap", "nights alone"],
)
def test_days_turn_at_a_quiet_hour_and_are_no_more_than_the_table_has(times, expected):
    assert days(times) == expected and len(own_dates(times)) == len(expected)


def test_a_stray_request_moves_no_day():
    daytime = requests([0] * 8 + [5] * 10 + [0] * 6, 0, 48, scale=2)
    assert service_hours(np.append(FIRST - np.timedelta64(5, "m"), daytime)) == CALENDAR
    early = FIRST + np.timedelta64(175, "m")
    assert service_hours(np.append(early, requests(BY_DAY, 3, 24))) == DayHours(3, 3)
