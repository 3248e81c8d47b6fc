run: null                 # the folder of a run that was made with keep_model=true
data: null                # the new telemetry: one file, or a mission's folder or zip
out: alarms.csv           # a .csv or .parquet file
state: null               # a folder: go on from the monitor's state in it, if there is one, and save it there
overwrite: false          # true: out= may replace a file that esabench did not write
device: auto              # for a network: auto, cpu or cuda:N
trust: false              # true: run the plug-in's copy in the run's folder, and whatever else that folder names
mission:                  # how to read the new files
  time_column: null       # null: as in the run
  time_format: null       # null: as in the run
  decimal: null           # null: as in the run
  telemetry_file: null    # the one to read, where a folder has several
  trust_pickles: false    # true: load pickles without the allow-list
