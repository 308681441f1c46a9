source: trips
path: null  # a file, folder, glob or list; null: days drawn from the city
columns: {}  # our name: your column
date_order: null
timezone: null
encoding: null
start: null
end: null
borough: null
bbox: null  # [west, south, east, north]
validation_days: null  # null: a tenth of the days
test_days: null  # null: the last fifth
split: null  # for eval: train, validation or test; null: every day
