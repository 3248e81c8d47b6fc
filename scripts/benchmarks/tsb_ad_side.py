"""Run by TSB-AD's Python, without esabench: fits and scores a detector on each series, as TSB-AD's runner does."""

import importlib
import json
import random
import sys
import time

import numpy as np
import torch

name, arguments, source, target = sys.argv[1:]
build = getattr(importlib.import_module(f"TSB_AD.models.{name}"), name)
torch.optim.Adam([torch.zeros(1)])  # The first optimizer imports for seconds, which is not the detector's time.
series, results = np.load(source), {}
for number in range(len(series) // 2):
    train = series[f"train{number}"]
    whole = np.concatenate([train, series[f"test{number}"]])
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(42)
    began = time.perf_counter()
    detector = build(**json.loads(arguments))
    if name == "KMeansAD":
        scores = detector.fit_predict(whole)
    elif name == "PCA":
        detector.fit(whole)
        scores = detector.decision_scores_
    else:
        detector.fit(train)
        scores = detector.decision_function(whole)
    results[f"seconds{number}"] = time.perf_counter() - began
    results[f"scores{number}"] = scores.ravel()[len(train) :]
np.savez(target, **results)
