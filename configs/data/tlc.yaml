defaults:
  - default
  - _self_

source: tlc  # downloaded, unless path names a copy
kind: yellow  # yellow, green, fhv or fhvhv
month: null  # as in 2024-07
