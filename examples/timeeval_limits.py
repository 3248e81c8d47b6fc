"""A program that speaks TimeEval's protocol and knows nothing of esabench.

esabench run detector=timeeval detector.model.command=[python,examples/timeeval_limits.py]
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

request = json.loads(sys.argv[1])
data = pd.read_csv(request["dataInput"], index_col="timestamp")
names = request["customParameters"].get("target_channels") or list(data.columns[: data.shape[1] // 2])

if request["executionType"] == "train":
    nominal = {name: data[name][data[f"is_anomaly_{name}"] == 0] for name in names}
    limits = {name: [values.mean(), values.std(ddof=0)] for name, values in nominal.items()}
    Path(request["modelOutput"]).write_text(json.dumps(limits))
else:
    mean, std = np.array(list(json.loads(Path(request["modelInput"]).read_text()).values())).T
    flags = np.abs(data[names].to_numpy() - mean) > request["customParameters"].get("level", 5) * std
    by_channel = "target_channels" in request["customParameters"]
    np.savetxt(request["dataOutput"], flags if by_channel else flags.any(axis=1), delimiter=",")
