what: null                # detectors, missions, experiments or published, also as a bare word; null: the first three
