# NASA's SMAP and MSL streams.
reader:
  _target_: esabench.data.collections.smap_msl.SmapMsl
  doubtful: false  # true: also P-2, which is listed twice, and T-10, which is not listed
