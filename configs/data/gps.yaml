defaults:
  - default
  - _self_

source: gps  # path names a log of vehicle_id, time, lat, lon, occupied; offline models learn from what its drivers did
orders: null  # a trips file with vehicle_id and dropoff_time; the log then needs no occupied
