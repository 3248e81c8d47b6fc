# ESA-AD's Mission1: 14 years of 76 channels.
name: mission1
archive: ESA-Mission1.zip
period: 30s
start: 2000-01-01
end: 2014-01-01
test_start: 2007-01-01
monotonic: [channel_4, channel_5, channel_6, channel_7, channel_8, channel_9, channel_10, channel_11]
lightweight: [channel_41, channel_42, channel_43, channel_44, channel_45, channel_46]
phases:
  3_months: [2000-03-11, 2000-04-01]
  10_months: [2000-09-01, 2000-11-01]
  21_months: [2001-07-01, 2001-10-01]
  42_months: [2003-04-01, 2003-07-01]
  84_months: [2006-10-01, 2007-01-01]
presets:
  phase: 84_months
  channels: lightweight
  detectors: paper
  size: {rows: 14728321, columns: 87, targets: 58}  # for forecasts of disk space
  lstm_units: {full: 134}
  vae_units: {3_months: 16}
