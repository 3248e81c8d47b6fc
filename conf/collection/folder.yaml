# Any folder of missions or labelled files.
reader:
  _target_: esabench.data.collections.folder.Folder
  training_share: 0.5  # of each series, unless mission.test_start is set
