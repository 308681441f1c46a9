"""What single vehicles were told in an episode. With the orders' times, that gives each one's whole day."""

from typing import NamedTuple

from zoo.arrays import Bools, Floats, Ints


class Journal(NamedTuple):
    """A line for every order and move that a vehicle was given, in the order of play.

    Each vehicle also has a first line, where it starts, and a last one, where it ends. So a move ends where and when
    its vehicle's next line finds it. Times are minutes since midnight.
    """

    vehicle: Ints  # [lines]
    node: Ints  # [lines] where it stood, or the end of the edge that it was on
    ready_min: Floats  # [lines] when it could leave that node; in the past if it stood still
    told_min: Floats  # [lines] 0 in a first or last line
    is_move: Bools  # [lines]
    shift_start_min: Floats  # [vehicles] within the episode, like the next
    shift_end_min: Floats  # [vehicles]
