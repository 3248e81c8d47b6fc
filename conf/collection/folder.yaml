# Any folder of missions or labelled files.
reader:
  _target_: esabench.data.collections.folder.Folder
  training_share: 0.5  # of each series, unless mission.test_start is set
  has_times: null  # false: the rows are evenly spaced, whatever a time column holds; true: see mission.time_column
