# Fit travel times, a tariff and demand to trips, for use as city=FOLDER.
#   dispatch-zoo fit-city data.path='trips/*.parquet' out=cities/mine

defaults:
  - _self_
  - data: default

out: ???  # a new folder
name: null  # null: the folder's name
resolution: null  # of the H3 nodes; null: 9, or coarser where that would pass 2,500 nodes
roads:  # optional CSV or parquet tables, as OSMnx or pyrosm exports them
  nodes: null  # osmid, y, x
  edges: null  # u, v, and where known length, travel_time and oneway
  measured: false  # true: travel_time was measured in traffic, so it stands even where it is quick
