tie_decimals: 3           # rankings judge ties at this many decimals

hydra:
  output_subdir: null
  sweep:
    dir: ${paths.results}/.hydra
    subdir: .
