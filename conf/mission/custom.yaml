# Your own data. Needs mission.path and mission.test_start.
name: custom
