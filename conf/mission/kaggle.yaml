# Kaggle's esa-adb-challenge. Needs mission.path, the folder of train.parquet and test.parquet.
name: kaggle
period: 30s
validation_start: 2013-01-01
test_start: 2014-01-01T00:00:30  # the first row of test.parquet, which has no labels
lightweight: [channel_41, channel_42, channel_43, channel_44, channel_45, channel_46]
