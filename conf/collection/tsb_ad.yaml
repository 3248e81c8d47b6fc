# TSB-AD's univariate or multivariate series.
reader:
  _target_: esabench.data.collections.tsb_ad.TsbAd
