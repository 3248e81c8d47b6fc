what: null                # detectors, thresholds, missions, experiments, collections or published, also as a bare word; null: the first five
