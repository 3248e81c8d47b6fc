# Your own data. Needs mission.path, mission.period and mission.test_start.
name: custom
