what: null                # detectors, missions, experiments, collections or published, also as a bare word; null: the first four
