defaults:
  - default
  - _self_

source: neuradp  # downloaded, unless path names a copy
