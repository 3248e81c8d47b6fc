# Not in the benchmark, and without an official split: set mission.period and mission.test_start to run on it.
name: mission3
archive: ESA-Mission3.zip
