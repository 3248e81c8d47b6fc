# ESA-AD's Mission2: three and a half years of 100 channels.
name: mission2
archive: ESA-Mission2.zip
period: 18s
start: 2000-01-01
test_start: 2001-10-01
monotonic: [channel_29, channel_30, channel_31, channel_32, channel_33, channel_34,
  channel_35, channel_36, channel_37, channel_38, channel_39, channel_40,
  channel_41, channel_42, channel_43, channel_44, channel_45, channel_46]
lightweight: [channel_18, channel_19, channel_20, channel_21, channel_22, channel_23,
  channel_24, channel_25, channel_26, channel_27, channel_28]
phases:
  1_months: [2000-01-24, 2000-02-01]
  5_months: [2000-05-01, 2000-06-01]
  10_months: [2000-09-01, 2000-11-01]
  21_months: [2001-07-01, 2001-10-01]
presets:
  phase: 21_months
  channels: lightweight
  detectors: paper
  size: {rows: 6130000, columns: 104, targets: 47}  # for forecasts of disk space
  lstm_units: {full: 147}
  vae_units: {1_months: 16}
