source: trips
path: null  # a file, folder, glob or list; null: days drawn from the city
columns: null  # {our name: your column}, or for a file with no header a list of our names by position
keep: null  # {your column: [the values to keep]}
occupied: null  # the codes of a GPS log that mean a rider is aboard; null: 1 or true
completed: null  # the values of status that mean a finished ride; null: words such as completed
date: null  # the day of a file that has only times of day, or times that count from midnight or from 1970-01-01
time_unit: null  # milliseconds, seconds, minutes, hours or days, for times that count from midnight
date_order: null  # day_first, month_first or year_first
timezone: null  # the city's
clock: null  # utc: times that name no zone are in UTC; local: times are local, whatever zone they name
decimal_mark: null  # point or comma
encoding: null
start: null
end: null
borough: null
bbox: null  # [west, south, east, north]
validation_days: null  # null: a tenth of the days
test_days: null  # null: the last fifth
split: null  # for eval: train, validation or test; null: every day
