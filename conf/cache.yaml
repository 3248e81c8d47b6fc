defaults:
  - paths
  - _self_

clear: null               # all, or a stage or a list of them; runs and archives always stay
