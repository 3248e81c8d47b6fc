defaults:
  - paths
  - _self_

collections: null         # only the runs of these collections: a name or a list, which may hold *
missions: null            # only the runs of these missions
phases: null              # only the runs of these phases
channel_sets: null        # only the runs on these channel sets
detectors: null           # only the runs of these detectors
splits: null              # only the runs on test or validation
seeds: null               # only the runs with these seeds
status: null              # only the runs that ended as ok, failed, timeout or out_of_memory
superseded: null          # true: only the runs of older code or data; false: only the others
run: null                 # only the run in this folder
delete: false             # true: ask whether to delete the runs that are listed
