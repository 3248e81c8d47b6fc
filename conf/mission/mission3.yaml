# ESA-AD's Mission3, which is not in the benchmark. Needs mission.period and mission.test_start.
name: mission3
archive: ESA-Mission3.zip
