ensemble detector.model.members=[pcc,global_std5]:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/Contamination-5b9f00d9ca7e60ffafb4cf75
  - alarms/Fixed-3ef9580d6bc7114a8f8c8f89
  - alarms/Fixed-e803b5d0bc72452260d90dd7
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/Ensemble-4865b40d158c1f439ef703ab
  - scores/GlobalStd-1e349140cf591fa5d8127207
  - scores/Pcc-6ccdf4f9e96e519c06b7eb0a
  - scores/Pcc-6ccdf4f9e96e519c06b7eb0a-training
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/ensemble-6ac95a
  run: 6ac95a52aad20b91088f0f07
global_std3 post.lead=1min threshold=per_channel:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/PerChannel-bcdf368aafb66587f5600191
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-1e349140cf591fa5d8127207
  - scores/GlobalStd-1e349140cf591fa5d8127207-training
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std3-acfc43
  run: acfc43cd09a5b0054e1a188b
global_std3 post.memory=true post.merge_gap=5min post.min_length=2min post.hold=1min:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/Fixed-15da92969e36a8490ef5baca
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-1e349140cf591fa5d8127207
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std3-54e09f
  run: 54e09f43cb2491a657dc7a2d
global_std5:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/Fixed-e803b5d0bc72452260d90dd7
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-1e349140cf591fa5d8127207
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std5-16f9bf
  run: 16f9bfe03541fc6f1c3d8ee6
global_std5 edge_events=clip mission.test_start=2020-01-01T12:45:
  comparable: 5f882719d3639f52ecc7385c
  entries:
  - alarms/Fixed-923cb525d7c8ba6e2c7c1aed
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-9aacd2c1d05af4750055fb12
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std5-8d323e
  run: 8d323ea54ab67b05232f3521
global_std5 events=anomalies beta=1 metrics.vus_window=10 bootstrap.blocks=10:
  comparable: b7d73502c1b35f74a8903c44
  entries:
  - alarms/Fixed-e803b5d0bc72452260d90dd7
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-1e349140cf591fa5d8127207
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std5-1a4712
  run: 1a47127f141ec18451eae9ce
global_std5 mission.monotonic=[count] channels=[count,a] score_channels=[a]:
  comparable: f29fc3784f381198fc9a9f68
  entries:
  - alarms/Fixed-763668f75489d38050ea898e
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/count-70136e1c10ea03f6337539a0
  - scores/GlobalStd-c6a6dda80b0c6f89cc07cf14
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/2_channels-4222-scored-on-a/global_std5-92f456
  run: 92f456e27ef923632cf7d5f2
global_std5 mission.period=120s mission.start=2020-01-01T01:00 mission.end=2020-01-02T12:00:
  comparable: 47fb80c66424aa405ccc7828
  entries:
  - alarms/Fixed-b648310c3cbabe9471eb58b4
  - grids/a-9afce689b0f411cdb9999ef1
  - grids/b-71cb008fb3b372be54c7a160
  - grids/count-aad84327b781ac30406b624a
  - grids/far-503f5613ca6ec7cb6ed16f8f
  - grids/mode-7f5de76b8bfd1885c26eb301
  - scores/GlobalStd-2a18996129032a775bc2b876
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std5-2b8dad
  run: 2b8dad8ce18f3ce4ac72fc46
global_std5 mission.test_start=2020-01-01T12:45 silence_always_on=true:
  comparable: db27ca77286d86becdad8a43
  entries:
  - alarms/Fixed-923cb525d7c8ba6e2c7c1aed
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-9aacd2c1d05af4750055fb12
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std5-95e704
  run: 95e704a4b5a453c5c4994c0d
global_std5 split=validation mission.validation_start=2020-01-01T12:00:
  comparable: 58b923f03f89be0a70ce5665
  entries:
  - alarms/Fixed-69e360b0a9693680fc154c82
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/GlobalStd-aea41f2aa70615db648a6f97
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/global_std5-97e7a1
  run: 97e7a1d4a32b047eee5e924e
hbos detector.model.n_bins=7 threshold=pot:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/PeaksOverThreshold-b9fbf275a5ece0772634cd7e
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/Hbos-880399c192af8f14704d6a5e
  - scores/Hbos-880399c192af8f14704d6a5e-training
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/hbos-bb6cb5
  run: bb6cb539ee2f27d4c1e46f43
jumps:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/Fixed-7ef499323900c7a2783b9ecc
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/Jumps-d355c1fe390b72bcbbbe567b
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/jumps-ee3f5f
  run: ee3f5f1be4851b664f1ee830
random seed=3:
  comparable: 2125cdf5c11a2f30d9a60ecf
  entries:
  - alarms/Contamination-54bab2fbb1c0cf7e6fb07fc1
  - grids/a-3bdf100ff0b1a247e01a0a20
  - grids/b-12d29d9714b1376285a6a951
  - grids/count-48667b6dde26b017b026b062
  - grids/far-0c46e6b6e09dea7e170b1ef9
  - grids/mode-1bbbb066d915d1ebf57d44bd
  - scores/Random-e341391e101fb9a119472818
  - scores/Random-e341391e101fb9a119472818-training
  fingerprint: 8719a74fcd9111663ec92703
  folder: plant/all/full/random-bebdc0
  run: bebdc050bc2623373d7718e7
