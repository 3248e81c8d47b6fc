defaults:
  - _self_
  - collection: null      # many series at once: smap_msl, nab, skab, tsb_ad or folder

collection:
  name: null              # in tables; null: that of its config
  path: null              # the publisher's folder or zip
  series: null            # a list of names, which may hold *; null: all
  workers: null           # processes on this machine; null: one a core, up to 8
  reader: null            # set by collection=
