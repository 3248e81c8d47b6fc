keys:
  apply: [run, data, out, device, trust, mission, mission.time_column, mission.time_format, mission.decimal, mission.telemetry_file,
    mission.trust_pickles]
  benchmark: [collection, collection.name, collection.path, collection.series, collection.workers, collection.reader, missions,
    phases, channel_sets, detectors, chance, full_knn, seeds, overrides, settings, figures, close_ups, dry_run]
  benchmark experiment=paper_anomalies_only: [settings.events, settings.silence_always_on]
  benchmark experiment=paper_full_to_lightweight: [settings.score_channels, settings.silence_always_on]
  benchmark experiment=paper_phases: [settings.silence_always_on]
  benchmark experiment=paper_table2: [settings.silence_always_on]
  cache: [paths, paths.data, paths.results, clear]
  check: [max_epochs, max_steps]
  doctor: [collection, collection.name, collection.path, collection.series, collection.workers, collection.reader, missions,
    phases, channel_sets, detectors, chance, full_knn, seeds, overrides, settings, figures, close_ups, dry_run]
  export: [format, out, run]
  fetch: [paths, paths.data, paths.results, mission, mission.name, mission.path, mission.archive, mission.version, mission.period,
    mission.start, mission.end, mission.test_start, mission.validation_start, mission.monotonic, mission.causal, mission.telecommands,
    mission.trust_pickles, mission.label_column, mission.time_column, mission.time_format, mission.decimal, mission.telemetry_file,
    mission.lightweight, mission.phases, mission.phases.10_days, mission.phases.20_days, mission.phases.30_days, mission.presets,
    mission.presets.phase, mission.presets.channels, mission.presets.detectors, mission.presets.vae_units, mission.presets.vae_units.10_days,
    mission.presets.max_epochs, mission.presets.max_steps, mission.presets.lstm_mode, phase, channels, split]
  list: [what]
  report: [paths, paths.data, paths.results, out, compare, figures, close_ups, missions, phases, channel_sets, detectors,
    splits, tie_decimals]
  rerun: [paths, paths.data, paths.results, run, device, mission, mission.path, mission.trust_pickles]
  run: [paths, paths.data, paths.results, mission, mission.name, mission.path, mission.archive, mission.version, mission.period,
    mission.start, mission.end, mission.test_start, mission.validation_start, mission.monotonic, mission.causal, mission.telecommands,
    mission.trust_pickles, mission.label_column, mission.time_column, mission.time_format, mission.decimal, mission.telemetry_file,
    mission.lightweight, mission.phases, mission.phases.10_days, mission.phases.20_days, mission.phases.30_days, mission.presets,
    mission.presets.phase, mission.presets.channels, mission.presets.detectors, mission.presets.vae_units, mission.presets.vae_units.10_days,
    mission.presets.max_epochs, mission.presets.max_steps, mission.presets.lstm_mode, phase, channels, split, score_channels,
    events, beta, edge_events, silence_always_on, metrics, metrics.theta, metrics.delta, metrics.alpha, metrics.theta_p, metrics.theta_r,
    metrics.vus_window, metrics.oracle_tapr, metrics.own, bootstrap, bootstrap.blocks, bootstrap.resamples, bootstrap.level,
    bootstrap.seed, tie_decimals, seed, device, force, keep_model, timeout, max_epochs, max_steps, part_of, post, post.memory,
    post.memory_delay, post.merge_gap, post.min_length, post.hold, post.lead, detector, detector.model, detector.model._target_,
    detector.threshold, detector.threshold._target_, detector.threshold.level, detector.name]
  run detector=always_on: [detector.chance, detector.threshold.share, detector.threshold.unlabelled_share]
  run detector=dc_vae_esa_std3: [detector.model.batch_size, detector.model.consistent_spread, detector.model.cuda_graph, detector.model.keep_best,
    detector.model.latent, detector.model.learning_rate, detector.model.max_epochs, detector.model.max_steps, detector.model.min_delta,
    detector.model.patience, detector.model.sample, detector.model.units, detector.model.weight_penalty, detector.model.window]
  run detector=dc_vae_esa_std5: [detector.model.batch_size, detector.model.consistent_spread, detector.model.cuda_graph, detector.model.keep_best,
    detector.model.latent, detector.model.learning_rate, detector.model.max_epochs, detector.model.max_steps, detector.model.min_delta,
    detector.model.patience, detector.model.sample, detector.model.units, detector.model.weight_penalty, detector.model.window]
  run detector=ensemble: [detector.model.members, detector.model.votes]
  run detector=global_std3: []
  run detector=global_std5: []
  run detector=hbos: [detector.model.alpha, detector.model.n_bins, detector.model.tol, detector.threshold.share]
  run detector=iforest: [detector.model.max_samples, detector.model.n_estimators, detector.threshold.share]
  run detector=input_norm: [detector.chance, detector.threshold.share, detector.threshold.unlabelled_share]
  run detector=knn: [detector.model.n_neighbors, detector.threshold.share]
  run detector=missing_samples: []
  run detector=outlier_model: [detector.model.estimator, detector.model.estimator._target_, detector.model.max_train_rows,
    detector.model.standardize, detector.model.window, detector.threshold.share]
  run detector=pcc: [detector.threshold.share]
  run detector=random: [detector.chance, detector.threshold.share, detector.threshold.unlabelled_share]
  run detector=recommended: [detector.model.without]
  run detector=robust_limits: []
  run detector=sliding_distance: [detector.model.history, detector.model.stride, detector.model.window]
  run detector=telemanom_esa: [detector.model.batch_size, detector.model.cuda_graph, detector.model.dropout, detector.model.horizon,
    detector.model.keep_best, detector.model.learning_rate, detector.model.max_epochs, detector.model.max_steps, detector.model.min_delta,
    detector.model.mode, detector.model.patience, detector.model.units, detector.model.window, detector.threshold.min_error,
    detector.threshold.warm_up]
  run detector=telemanom_esa_pruned: [detector.model.batch_size, detector.model.cuda_graph, detector.model.dropout, detector.model.horizon,
    detector.model.keep_best, detector.model.learning_rate, detector.model.max_epochs, detector.model.max_steps, detector.model.min_delta,
    detector.model.mode, detector.model.patience, detector.model.units, detector.model.window, detector.threshold.min_error,
    detector.threshold.warm_up]
  run detector=timeeval: [detector.model.command, detector.model.parameters, detector.model.time_limit, detector.model.trains]
  run detector=untrained: [detector.chance, detector.threshold.share, detector.threshold.unlabelled_share]
  run detector=windowed_iforest: [detector.model.max_samples, detector.model.n_estimators, detector.model.window, detector.threshold.share]
  run mission=custom: []
  run mission=demo: []
  run mission=kaggle: []
  run mission=mission1: [mission.phases.10_months, mission.phases.21_months, mission.phases.3_months, mission.phases.42_months,
    mission.phases.84_months, mission.presets.lstm_units, mission.presets.lstm_units.full, mission.presets.size, mission.presets.size.columns,
    mission.presets.size.rows, mission.presets.size.targets, mission.presets.vae_units.3_months]
  run mission=mission2: [mission.phases.10_months, mission.phases.1_months, mission.phases.21_months, mission.phases.5_months,
    mission.presets.lstm_units, mission.presets.lstm_units.full, mission.presets.size, mission.presets.size.columns, mission.presets.size.rows,
    mission.presets.size.targets, mission.presets.vae_units.1_months]
  run mission=mission3: []
  runs: [paths, paths.data, paths.results, missions, phases, channel_sets, detectors, splits, seeds, status, superseded, run,
    delete]
  score: [paths, paths.data, paths.results, mission, mission.name, mission.path, mission.archive, mission.version, mission.period,
    mission.start, mission.end, mission.test_start, mission.validation_start, mission.monotonic, mission.causal, mission.telecommands,
    mission.trust_pickles, mission.label_column, mission.time_column, mission.time_format, mission.decimal, mission.telemetry_file,
    mission.lightweight, mission.phases, mission.phases.10_days, mission.phases.20_days, mission.phases.30_days, mission.presets,
    mission.presets.phase, mission.presets.channels, mission.presets.detectors, mission.presets.vae_units, mission.presets.vae_units.10_days,
    mission.presets.max_epochs, mission.presets.max_steps, mission.presets.lstm_mode, phase, channels, split, score_channels,
    events, beta, edge_events, silence_always_on, metrics, metrics.theta, metrics.delta, metrics.alpha, metrics.theta_p, metrics.theta_r,
    metrics.vus_window, metrics.oracle_tapr, metrics.own, bootstrap, bootstrap.blocks, bootstrap.resamples, bootstrap.level,
    bootstrap.seed, alarms, threshold, name, out, labels, start, end, period]
  simulate: [out, seed, days, like, scale]
  tune: [collection, collection.name, collection.path, collection.series, collection.workers, collection.reader, search, trials,
    search_seed, seeds, held_out]
  tune search=dc_vae_esa_std3: [search.model, search.model.learning_rate, search.model.learning_rate.high, search.model.learning_rate.log,
    search.model.learning_rate.low, search.model.units, search.threshold, search.threshold.level, search.threshold.level.high,
    search.threshold.level.low]
  tune search=dc_vae_esa_std5: [search.model, search.model.learning_rate, search.model.learning_rate.high, search.model.learning_rate.log,
    search.model.learning_rate.low, search.model.units, search.threshold, search.threshold.level, search.threshold.level.high,
    search.threshold.level.low]
  tune search=global_std3: [search.threshold, search.threshold.level, search.threshold.level.high, search.threshold.level.low]
  tune search=global_std5: [search.threshold, search.threshold.level, search.threshold.level.high, search.threshold.level.low]
  tune search=hbos: [search.model, search.model.alpha, search.model.alpha.high, search.model.alpha.log, search.model.alpha.low,
    search.model.n_bins, search.model.n_bins.high, search.model.n_bins.log, search.model.n_bins.low, search.model.tol, search.model.tol.high,
    search.model.tol.low, search.threshold, search.threshold.share, search.threshold.share.high, search.threshold.share.log,
    search.threshold.share.low]
  tune search=iforest: [search.model, search.model.max_samples, search.model.max_samples.high, search.model.max_samples.log,
    search.model.max_samples.low, search.model.n_estimators, search.model.n_estimators.high, search.model.n_estimators.log,
    search.model.n_estimators.low, search.threshold, search.threshold.share, search.threshold.share.high, search.threshold.share.log,
    search.threshold.share.low]
  tune search=knn: [search.model, search.model.n_neighbors, search.model.n_neighbors.high, search.model.n_neighbors.log, search.model.n_neighbors.low,
    search.threshold, search.threshold.share, search.threshold.share.high, search.threshold.share.log, search.threshold.share.low]
  tune search=missing_samples: [search.threshold, search.threshold.level, search.threshold.level.high, search.threshold.level.log,
    search.threshold.level.low]
  tune search=pcc: [search.threshold, search.threshold.share, search.threshold.share.high, search.threshold.share.log, search.threshold.share.low]
  tune search=recommended: [search.threshold, search.threshold.level, search.threshold.level.high, search.threshold.level.log,
    search.threshold.level.low]
  tune search=robust_limits: [search.threshold, search.threshold.level, search.threshold.level.high, search.threshold.level.log,
    search.threshold.level.low]
  tune search=sliding_distance: [search.model, search.model.history, search.model.window, search.threshold, search.threshold.level,
    search.threshold.level.high, search.threshold.level.log, search.threshold.level.low]
  tune search=telemanom_esa: [search.model, search.model.dropout, search.model.dropout.high, search.model.dropout.low, search.model.learning_rate,
    search.model.learning_rate.high, search.model.learning_rate.log, search.model.learning_rate.low, search.model.units]
  tune search=telemanom_esa_pruned: [search.model, search.model.dropout, search.model.dropout.high, search.model.dropout.low,
    search.model.learning_rate, search.model.learning_rate.high, search.model.learning_rate.log, search.model.learning_rate.low,
    search.model.units, search.threshold, search.threshold.min_error, search.threshold.min_error.high, search.threshold.min_error.log,
    search.threshold.min_error.low]
  tune search=windowed_iforest: [search.model, search.model.max_samples, search.model.max_samples.high, search.model.max_samples.log,
    search.model.max_samples.low, search.model.n_estimators, search.model.n_estimators.high, search.model.n_estimators.log,
    search.model.n_estimators.low, search.model.window, search.model.window.high, search.model.window.low, search.model.window.step,
    search.threshold, search.threshold.share, search.threshold.share.high, search.threshold.share.log, search.threshold.share.low]
modules: [esabench.api, esabench.checker.agreement, esabench.checker.check, esabench.checker.contract, esabench.checker.cost,
  esabench.checker.doctor, esabench.checker.pace, esabench.checker.probe, esabench.checker.requirements, esabench.checker.scene,
  esabench.cli, esabench.commands.apply, esabench.commands.benchmark, esabench.commands.cache, esabench.commands.check, esabench.commands.doctor,
  esabench.commands.export, esabench.commands.fetch, esabench.commands.filters, esabench.commands.list, esabench.commands.output,
  esabench.commands.report, esabench.commands.rerun, esabench.commands.run, esabench.commands.runs, esabench.commands.score,
  esabench.commands.show_config, esabench.commands.simulate, esabench.commands.sweep, esabench.commands.tune, esabench.conf_files,
  esabench.config.components, esabench.config.composing, esabench.config.importing, esabench.config.libraries, esabench.config.objects,
  esabench.config.overrides, esabench.config.settings, esabench.config.shortcut, esabench.config.sources, esabench.console,
  esabench.data.alarms, esabench.data.collections.folder, esabench.data.collections.nab, esabench.data.collections.series,
  esabench.data.collections.skab, esabench.data.collections.smap_msl, esabench.data.collections.tsb_ad, esabench.data.collections.writer,
  esabench.data.formats.calendars, esabench.data.formats.containers, esabench.data.formats.delimited, esabench.data.formats.kaggle,
  esabench.data.formats.names, esabench.data.formats.numbers, esabench.data.formats.official, esabench.data.formats.outputs,
  esabench.data.formats.reading, esabench.data.formats.spreadsheet, esabench.data.formats.tables, esabench.data.formats.timed,
  esabench.data.formats.times, esabench.data.mission.archive, esabench.data.mission.catalog, esabench.data.mission.download,
  esabench.data.mission.findings, esabench.data.mission.layout, esabench.data.mission.mission, esabench.data.mission.pickles,
  esabench.data.mission.releases, esabench.data.mission.samples, esabench.data.mission.sheets, esabench.data.mission.single_file,
  esabench.data.resample, esabench.data.simulation.blueprint, esabench.data.simulation.invented, esabench.data.simulation.replica,
  esabench.data.simulation.signals, esabench.data.simulation.writer, esabench.data.standardize, esabench.data.telemetry, esabench.detectors.chance,
  esabench.detectors.chunks, esabench.detectors.dc_vae, esabench.detectors.ensemble, esabench.detectors.fences, esabench.detectors.global_std,
  esabench.detectors.gpu_memory, esabench.detectors.hbos, esabench.detectors.iforest, esabench.detectors.kd_tree, esabench.detectors.knn,
  esabench.detectors.missing_samples, esabench.detectors.neighbours, esabench.detectors.network, esabench.detectors.nn.repeatable,
  esabench.detectors.nn.steps, esabench.detectors.nn.training, esabench.detectors.nn.windows, esabench.detectors.outlier_model,
  esabench.detectors.pcc, esabench.detectors.recommended.channel, esabench.detectors.recommended.forecast, esabench.detectors.recommended.model,
  esabench.detectors.recommended.novelty, esabench.detectors.recommended.statistics, esabench.detectors.recommended.watch,
  esabench.detectors.robust_limits, esabench.detectors.sliding_distance, esabench.detectors.telemanom, esabench.detectors.tensors,
  esabench.detectors.timeeval, esabench.errors, esabench.experiments.benchmark, esabench.experiments.cluster, esabench.experiments.collection,
  esabench.experiments.collection_tuning, esabench.experiments.forecast, esabench.experiments.launch, esabench.experiments.pool,
  esabench.experiments.search, esabench.experiments.tuning, esabench.experiments.validation, esabench.experiments.worker,
  esabench.files, esabench.intervals, esabench.locks, esabench.metrics.affiliation, esabench.metrics.aspects, esabench.metrics.between_rows,
  esabench.metrics.breakdowns, esabench.metrics.channel_aware, esabench.metrics.curves, esabench.metrics.event_wise, esabench.metrics.point_adjust,
  esabench.metrics.ranking, esabench.metrics.ratios, esabench.metrics.sample_based, esabench.metrics.tapr, esabench.metrics.timing,
  esabench.metrics.truth, esabench.metrics.uncertainty, esabench.metrics.vus, esabench.metrics.zones, esabench.moved, esabench.pipeline.calls,
  esabench.pipeline.causes, esabench.pipeline.job_store, esabench.pipeline.corrections, esabench.pipeline.dataset, esabench.pipeline.datasets,
  esabench.pipeline.detect, esabench.pipeline.evaluate, esabench.pipeline.grid_truth, esabench.pipeline.grids, esabench.pipeline.job,
  esabench.pipeline.keeping, esabench.pipeline.look_ahead, esabench.pipeline.missions, esabench.pipeline.off_grid, esabench.pipeline.outputs,
  esabench.pipeline.own_metrics, esabench.pipeline.paper, esabench.pipeline.preparation, esabench.pipeline.provenance, esabench.pipeline.resources.cards,
  esabench.pipeline.resources.devices, esabench.pipeline.resources.meter, esabench.pipeline.run_job, esabench.pipeline.saving,
  esabench.pipeline.scoring, esabench.pipeline.survey, esabench.pipeline.views, esabench.post.memory, esabench.post.processing,
  esabench.processes, esabench.protocols, esabench.ranking.current, esabench.ranking.labels, esabench.ranking.leaderboard,
  esabench.ranking.pairs, esabench.ranking.standings, esabench.ranking.statistics, esabench.ranking.variants, esabench.report.comparing,
  esabench.report.figures.critical_difference, esabench.report.figures.drawing.canvas, esabench.report.figures.drawing.close_up,
  esabench.report.figures.drawing.curves, esabench.report.figures.drawing.rankings, esabench.report.figures.drawing.saving,
  esabench.report.figures.drawing.timeline, esabench.report.figures.files, esabench.report.figures.plots, esabench.report.figures.series,
  esabench.report.figures.settings, esabench.report.folder, esabench.report.names, esabench.report.page, esabench.report.sections,
  esabench.report.tables.between_rows, esabench.report.tables.comparison, esabench.report.tables.contents, esabench.report.tables.details,
  esabench.report.tables.formats, esabench.report.tables.frame, esabench.report.tables.latex, esabench.report.tables.latex_text,
  esabench.report.tables.leaderboard, esabench.report.tables.means, esabench.report.tables.official_results, esabench.report.tables.other_metrics,
  esabench.report.tables.own_metrics, esabench.report.tables.pairs, esabench.report.tables.paper_style, esabench.report.tables.phases,
  esabench.report.tables.published, esabench.report.tables.published_streams, esabench.report.tables.rankings, esabench.report.tables.sheet,
  esabench.report.tables.single, esabench.report.tables.trials, esabench.report.terminal, esabench.report.writer, esabench.store.cache,
  esabench.store.earlier_keys, esabench.store.identity, esabench.store.records, esabench.store.runs, esabench.store.shipped,
  esabench.store.stages, esabench.store.states, esabench.store.trust, esabench.threads, esabench.thresholds.calibrated, esabench.thresholds.contamination,
  esabench.thresholds.dynamic, esabench.thresholds.fixed, esabench.thresholds.learned, esabench.thresholds.peaks, esabench.thresholds.per_channel,
  esabench.workbench.plot, esabench.workbench.recall, esabench.workbench.rerun, esabench.workbench.run, esabench.workbench.settings]
signatures:
  esabench.EsabenchError: null
  esabench.Evidence: [times POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, truth POSITIONAL_OR_KEYWORD <class 'inspect._empty'>,
    counted POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, flags POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>, events POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, metrics POSITIONAL_OR_KEYWORD <class
      'inspect._empty'>]
  esabench.Metric: [args VAR_POSITIONAL <class 'inspect._empty'>, kwargs VAR_KEYWORD <class 'inspect._empty'>]
  esabench.Metric.evaluate: [evidence POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.Model: [args VAR_POSITIONAL <class 'inspect._empty'>, kwargs VAR_KEYWORD <class 'inspect._empty'>]
  esabench.Model.fit: [train POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.Model.score: [test POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.Network: [batch_size KEYWORD_ONLY 64, learning_rate KEYWORD_ONLY 0.001, max_epochs KEYWORD_ONLY 1000, max_steps
      KEYWORD_ONLY 1000, patience KEYWORD_ONLY 20, min_delta KEYWORD_ONLY 0.0, keep_best KEYWORD_ONLY True, cuda_graph KEYWORD_ONLY
      True, seed KEYWORD_ONLY 42, device KEYWORD_ONLY 'cpu', window KEYWORD_ONLY 64]
  esabench.Network.after_each_epoch: [record POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.batch_size: null
  esabench.Network.build: [inputs POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, targets POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.build_lr_scheduler: [optimizer POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.build_optimizer: [parameters POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.cuda_graph: null
  esabench.Network.device: null
  esabench.Network.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.initialize: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.keep_best: null
  esabench.Network.learning_rate: null
  esabench.Network.load: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.loss: [batch POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.max_epochs: null
  esabench.Network.max_steps: null
  esabench.Network.min_delta: null
  esabench.Network.patience: null
  esabench.Network.predict: [series POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, data POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.save: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.seed: null
  esabench.Network.training_history: []
  esabench.Network.training_window: null
  esabench.Network.use_checkpoint: [file POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Network.window: null
  esabench.Reader: [args VAR_POSITIONAL <class 'inspect._empty'>, kwargs VAR_KEYWORD <class 'inspect._empty'>]
  esabench.Reader.names: [files POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.Reader.read: [files POSITIONAL_ONLY <class 'inspect._empty'>, name POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.Run: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, record POSITIONAL_OR_KEYWORD <class 'inspect._empty'>,
    _local POSITIONAL_OR_KEYWORD <factory>, _is_trusted POSITIONAL_OR_KEYWORD False, _object POSITIONAL_OR_KEYWORD None]
  esabench.Run.alarms: []
  esabench.Run.apply: [data POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Run.config: null
  esabench.Run.detector: null
  esabench.Run.events: []
  esabench.Run.keeps_model: null
  esabench.Run.metrics: null
  esabench.Run.model: []
  esabench.Run.ok: null
  esabench.Run.plot: [start POSITIONAL_OR_KEYWORD None, end POSITIONAL_OR_KEYWORD None, event KEYWORD_ONLY None, channels
      KEYWORD_ONLY None, width KEYWORD_ONLY 7.0]
  esabench.Run.scores: []
  esabench.Run.table: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, equal VAR_KEYWORD <class 'inspect._empty'>]
  esabench.Run.telemetry: []
  esabench.Series: [values POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_rows POSITIONAL_OR_KEYWORD <class 'inspect._empty'>,
    events POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, targets POSITIONAL_OR_KEYWORD None, group POSITIONAL_OR_KEYWORD
      '']
  esabench.Series.group: null
  esabench.Series.targets: null
  esabench.Standardizer: [binary POSITIONAL_OR_KEYWORD True]
  esabench.Standardizer.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, columns POSITIONAL_OR_KEYWORD None, nominal
      POSITIONAL_OR_KEYWORD None]
  esabench.Standardizer.transform: [data POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, 'rows POSITIONAL_OR_KEYWORD slice(None,
      None, None)']
  esabench.Telemetry: [grid POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, columns POSITIONAL_OR_KEYWORD <class 'inspect._empty'>,
    targets POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, telecommands POSITIONAL_OR_KEYWORD (), codes POSITIONAL_OR_KEYWORD
      None, validation_start POSITIONAL_OR_KEYWORD None, raw POSITIONAL_OR_KEYWORD None, executions POSITIONAL_OR_KEYWORD
      None]
  esabench.Telemetry.block: [names POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, 'rows POSITIONAL_OR_KEYWORD slice(None,
      None, None)']
  esabench.Telemetry.codes: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Telemetry.column: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Telemetry.columns: null
  esabench.Telemetry.executions: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Telemetry.labelled: []
  esabench.Telemetry.labels: null
  esabench.Telemetry.period: null
  esabench.Telemetry.raw: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Telemetry.targets: null
  esabench.Telemetry.telecommands: null
  esabench.Telemetry.times: null
  esabench.Telemetry.to_frame: []
  esabench.Telemetry.to_grid: [times POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.Telemetry.values: null
  esabench.Threshold: [args VAR_POSITIONAL <class 'inspect._empty'>, kwargs VAR_KEYWORD <class 'inspect._empty'>]
  esabench.Threshold.fit: [train POSITIONAL_ONLY <class 'inspect._empty'>, training_scores POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.Threshold.flags: [scores POSITIONAL_ONLY <class 'inspect._empty'>, test POSITIONAL_ONLY <class 'inspect._empty'>]
  esabench.check: [detector POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, overrides VAR_POSITIONAL <class 'inspect._empty'>,
    threshold KEYWORD_ONLY None, config_dir KEYWORD_ONLY None]
  esabench.compare: [a POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, b POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, folder
      POSITIONAL_OR_KEYWORD 'results']
  esabench.detectors.chance.AlwaysOn: []
  esabench.detectors.chance.AlwaysOn.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.AlwaysOn.rows_read_ahead: null
  esabench.detectors.chance.AlwaysOn.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.AlwaysOn.training_scores: []
  esabench.detectors.chance.InputNorm: [device POSITIONAL_OR_KEYWORD 'cpu']
  esabench.detectors.chance.InputNorm.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.InputNorm.rows_read_ahead: null
  esabench.detectors.chance.InputNorm.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Random: [seed POSITIONAL_OR_KEYWORD 42]
  esabench.detectors.chance.Random.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Random.rows_read_ahead: null
  esabench.detectors.chance.Random.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained: [batch_size KEYWORD_ONLY 64, learning_rate KEYWORD_ONLY 0.001, max_epochs KEYWORD_ONLY
      1000, max_steps KEYWORD_ONLY 1000, patience KEYWORD_ONLY 20, min_delta KEYWORD_ONLY 0.001, keep_best KEYWORD_ONLY True,
    cuda_graph KEYWORD_ONLY True, seed KEYWORD_ONLY 123, device KEYWORD_ONLY 'cpu', window KEYWORD_ONLY 256, units KEYWORD_ONLY
      32, latent KEYWORD_ONLY None, weight_penalty KEYWORD_ONLY 0.001, sample KEYWORD_ONLY True, consistent_spread KEYWORD_ONLY
      False]
  esabench.detectors.chance.Untrained.after_each_epoch: [record POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.batch_size: null
  esabench.detectors.chance.Untrained.build: [inputs POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, targets POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.build_lr_scheduler: [optimizer POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.build_optimizer: [parameters POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.consistent_spread: null
  esabench.detectors.chance.Untrained.cuda_graph: null
  esabench.detectors.chance.Untrained.device: null
  esabench.detectors.chance.Untrained.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.initialize: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.keep_best: null
  esabench.detectors.chance.Untrained.latent: null
  esabench.detectors.chance.Untrained.learning_rate: null
  esabench.detectors.chance.Untrained.load: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.loss: [batch POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.max_epochs: null
  esabench.detectors.chance.Untrained.max_steps: null
  esabench.detectors.chance.Untrained.min_delta: null
  esabench.detectors.chance.Untrained.noise: [rows POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.patience: null
  esabench.detectors.chance.Untrained.predict: [series POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, data POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.rows_read_ahead: null
  esabench.detectors.chance.Untrained.sample: null
  esabench.detectors.chance.Untrained.save: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.scoring_settings: null
  esabench.detectors.chance.Untrained.seed: null
  esabench.detectors.chance.Untrained.training_history: []
  esabench.detectors.chance.Untrained.training_window: null
  esabench.detectors.chance.Untrained.units: null
  esabench.detectors.chance.Untrained.use_checkpoint: [file POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.chance.Untrained.weight_penalty: null
  esabench.detectors.chance.Untrained.window: null
  esabench.detectors.dc_vae.DcVae: [batch_size KEYWORD_ONLY 64, learning_rate KEYWORD_ONLY 0.001, max_epochs KEYWORD_ONLY
      1000, max_steps KEYWORD_ONLY 1000, patience KEYWORD_ONLY 20, min_delta KEYWORD_ONLY 0.001, keep_best KEYWORD_ONLY True,
    cuda_graph KEYWORD_ONLY True, seed KEYWORD_ONLY 123, device KEYWORD_ONLY 'cpu', window KEYWORD_ONLY 256, units KEYWORD_ONLY
      32, latent KEYWORD_ONLY None, weight_penalty KEYWORD_ONLY 0.001, sample KEYWORD_ONLY True, consistent_spread KEYWORD_ONLY
      False]
  esabench.detectors.dc_vae.DcVae.after_each_epoch: [record POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.batch_size: null
  esabench.detectors.dc_vae.DcVae.build: [inputs POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, targets POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.build_lr_scheduler: [optimizer POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.build_optimizer: [parameters POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.consistent_spread: null
  esabench.detectors.dc_vae.DcVae.cuda_graph: null
  esabench.detectors.dc_vae.DcVae.device: null
  esabench.detectors.dc_vae.DcVae.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.initialize: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.keep_best: null
  esabench.detectors.dc_vae.DcVae.latent: null
  esabench.detectors.dc_vae.DcVae.learning_rate: null
  esabench.detectors.dc_vae.DcVae.load: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.loss: [batch POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.max_epochs: null
  esabench.detectors.dc_vae.DcVae.max_steps: null
  esabench.detectors.dc_vae.DcVae.min_delta: null
  esabench.detectors.dc_vae.DcVae.noise: [rows POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.patience: null
  esabench.detectors.dc_vae.DcVae.predict: [series POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, data POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.rows_read_ahead: null
  esabench.detectors.dc_vae.DcVae.sample: null
  esabench.detectors.dc_vae.DcVae.save: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.scoring_settings: null
  esabench.detectors.dc_vae.DcVae.seed: null
  esabench.detectors.dc_vae.DcVae.training_history: []
  esabench.detectors.dc_vae.DcVae.training_window: null
  esabench.detectors.dc_vae.DcVae.units: null
  esabench.detectors.dc_vae.DcVae.use_checkpoint: [file POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.dc_vae.DcVae.weight_penalty: null
  esabench.detectors.dc_vae.DcVae.window: null
  esabench.detectors.ensemble.Ensemble: [members POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, votes POSITIONAL_OR_KEYWORD
      'any']
  esabench.detectors.ensemble.Ensemble.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.ensemble.Ensemble.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.ensemble.Ensemble.tally: [flags_by_member POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.ensemble.Ensemble.votes_needed: null
  esabench.detectors.global_std.GlobalStd: [device POSITIONAL_OR_KEYWORD 'cpu']
  esabench.detectors.global_std.GlobalStd.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.global_std.GlobalStd.rows_read_ahead: null
  esabench.detectors.global_std.GlobalStd.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.hbos.Hbos: [n_bins POSITIONAL_OR_KEYWORD 50, alpha POSITIONAL_OR_KEYWORD 0.1, tol POSITIONAL_OR_KEYWORD
      0.5, device POSITIONAL_OR_KEYWORD 'cpu', use_torch POSITIONAL_OR_KEYWORD None]
  esabench.detectors.hbos.Hbos.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.hbos.Hbos.rows_read_ahead: null
  esabench.detectors.hbos.Hbos.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.iforest.IsolationForest: [n_estimators POSITIONAL_OR_KEYWORD 100, window POSITIONAL_OR_KEYWORD 1, max_samples
      POSITIONAL_OR_KEYWORD 256, seed POSITIONAL_OR_KEYWORD 42, device POSITIONAL_OR_KEYWORD 'cpu', use_torch POSITIONAL_OR_KEYWORD
      None]
  esabench.detectors.iforest.IsolationForest.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.iforest.IsolationForest.rows_read_ahead: null
  esabench.detectors.iforest.IsolationForest.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.knn.Knn: [n_neighbors POSITIONAL_OR_KEYWORD 5, device POSITIONAL_OR_KEYWORD 'cpu', use_torch POSITIONAL_OR_KEYWORD
      None]
  esabench.detectors.knn.Knn.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.knn.Knn.growth: null
  esabench.detectors.knn.Knn.rows_read_ahead: null
  esabench.detectors.knn.Knn.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.knn.Knn.training_scores: []
  esabench.detectors.missing_samples.MissingSamples: []
  esabench.detectors.missing_samples.MissingSamples.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.missing_samples.MissingSamples.rows_read_ahead: null
  esabench.detectors.missing_samples.MissingSamples.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.outlier_model.OutlierModel: [estimator POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, window POSITIONAL_OR_KEYWORD
      1, standardize POSITIONAL_OR_KEYWORD True, max_train_rows POSITIONAL_OR_KEYWORD 100000, seed POSITIONAL_OR_KEYWORD 42]
  esabench.detectors.outlier_model.OutlierModel.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.outlier_model.OutlierModel.rows_read_ahead: null
  esabench.detectors.outlier_model.OutlierModel.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.outlier_model.OutlierModel.training_scores: []
  esabench.detectors.pcc.Pcc: [device POSITIONAL_OR_KEYWORD 'cpu']
  esabench.detectors.pcc.Pcc.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.pcc.Pcc.rows_read_ahead: null
  esabench.detectors.pcc.Pcc.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.recommended.model.Recommended: [without POSITIONAL_OR_KEYWORD ()]
  esabench.detectors.recommended.model.Recommended.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.recommended.model.Recommended.parts: null
  esabench.detectors.recommended.model.Recommended.rows_read_ahead: null
  esabench.detectors.recommended.model.Recommended.sample_scores: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, channel
      POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.recommended.model.Recommended.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.robust_limits.RobustLimits: [off_grid POSITIONAL_OR_KEYWORD False]
  esabench.detectors.robust_limits.RobustLimits.excess: [samples POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, low POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>, high POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.robust_limits.RobustLimits.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.robust_limits.RobustLimits.for_channel: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.robust_limits.RobustLimits.nominal: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, samples POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.robust_limits.RobustLimits.rows_read_ahead: null
  esabench.detectors.robust_limits.RobustLimits.sample_scores: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, channel
      POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.robust_limits.RobustLimits.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance: [window POSITIONAL_OR_KEYWORD 100, history POSITIONAL_OR_KEYWORD 750,
    stride POSITIONAL_OR_KEYWORD 5, off_grid POSITIONAL_OR_KEYWORD False]
  esabench.detectors.sliding_distance.SlidingDistance.distances: [values POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance.excess: [samples POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, low
      POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, high POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance.for_channel: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance.nominal: [name POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, samples
      POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance.rows_read_ahead: null
  esabench.detectors.sliding_distance.SlidingDistance.sample_scores: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>,
    channel POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.sliding_distance.SlidingDistance.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom: [batch_size KEYWORD_ONLY 70, learning_rate KEYWORD_ONLY 0.001, max_epochs KEYWORD_ONLY
      1000, max_steps KEYWORD_ONLY 1000, patience KEYWORD_ONLY 20, min_delta KEYWORD_ONLY 0.0003, keep_best KEYWORD_ONLY False,
    cuda_graph KEYWORD_ONLY True, seed KEYWORD_ONLY 42, device KEYWORD_ONLY 'cpu', window KEYWORD_ONLY 250, units KEYWORD_ONLY
      80, horizon KEYWORD_ONLY 10, dropout KEYWORD_ONLY 0.3, mode KEYWORD_ONLY 'windowed']
  esabench.detectors.telemanom.Telemanom.after_each_epoch: [record POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.batch_size: null
  esabench.detectors.telemanom.Telemanom.build: [inputs POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, targets POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.build_lr_scheduler: [optimizer POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.build_optimizer: [parameters POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.cuda_graph: null
  esabench.detectors.telemanom.Telemanom.device: null
  esabench.detectors.telemanom.Telemanom.dropout: null
  esabench.detectors.telemanom.Telemanom.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.forecast: [series POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.horizon: null
  esabench.detectors.telemanom.Telemanom.initialize: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.keep_best: null
  esabench.detectors.telemanom.Telemanom.learning_rate: null
  esabench.detectors.telemanom.Telemanom.load: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.loss: [batch POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.max_epochs: null
  esabench.detectors.telemanom.Telemanom.max_steps: null
  esabench.detectors.telemanom.Telemanom.min_delta: null
  esabench.detectors.telemanom.Telemanom.mode: null
  esabench.detectors.telemanom.Telemanom.patience: null
  esabench.detectors.telemanom.Telemanom.predict: [series POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, data POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.rows_read_ahead: null
  esabench.detectors.telemanom.Telemanom.save: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.scores_in_raw_units: null
  esabench.detectors.telemanom.Telemanom.scoring_settings: null
  esabench.detectors.telemanom.Telemanom.seed: null
  esabench.detectors.telemanom.Telemanom.training_history: []
  esabench.detectors.telemanom.Telemanom.training_window: null
  esabench.detectors.telemanom.Telemanom.units: null
  esabench.detectors.telemanom.Telemanom.use_checkpoint: [file POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.telemanom.Telemanom.window: null
  esabench.detectors.timeeval.TimeEval: [command POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, parameters POSITIONAL_OR_KEYWORD
      None, time_limit POSITIONAL_OR_KEYWORD '12h', trains POSITIONAL_OR_KEYWORD True]
  esabench.detectors.timeeval.TimeEval.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.timeeval.TimeEval.load: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.timeeval.TimeEval.save: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.detectors.timeeval.TimeEval.score: [test POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.leaderboard: [folder POSITIONAL_OR_KEYWORD 'results', by_group KEYWORD_ONLY False]
  esabench.load: [overrides VAR_POSITIONAL <class 'inspect._empty'>, config_dir KEYWORD_ONLY None]
  esabench.open_run: [folder POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, overrides VAR_POSITIONAL <class 'inspect._empty'>,
    config_dir KEYWORD_ONLY None, trust KEYWORD_ONLY False]
  esabench.results: [folder POSITIONAL_OR_KEYWORD 'results', superseded KEYWORD_ONLY False]
  esabench.run: [detector POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, overrides VAR_POSITIONAL <class 'inspect._empty'>,
    threshold KEYWORD_ONLY None, name KEYWORD_ONLY None, config_dir KEYWORD_ONLY None]
  esabench.score: [alarms POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, labels POSITIONAL_OR_KEYWORD <class 'inspect._empty'>,
    start POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, end POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, channels POSITIONAL_OR_KEYWORD
      None, events POSITIONAL_OR_KEYWORD 'all', beta POSITIONAL_OR_KEYWORD 0.5, threshold KEYWORD_ONLY None, period KEYWORD_ONLY
      None, edge_events KEYWORD_ONLY 'drop']
  esabench.score_samples: [truth POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, alarms POSITIONAL_OR_KEYWORD None, scores
      POSITIONAL_OR_KEYWORD None, theta POSITIONAL_OR_KEYWORD 0.5, delta POSITIONAL_OR_KEYWORD 0, alpha POSITIONAL_OR_KEYWORD
      0.5, vus_window POSITIONAL_OR_KEYWORD 100, theta_p KEYWORD_ONLY 0.5, theta_r KEYWORD_ONLY 0.1, oracle_tapr KEYWORD_ONLY
      False]
  esabench.thresholds: null
  esabench.thresholds.Calibrated: [false_alarms POSITIONAL_OR_KEYWORD 1, per POSITIONAL_OR_KEYWORD '30d', held_out POSITIONAL_OR_KEYWORD
      0.25, per_channel POSITIONAL_OR_KEYWORD False]
  esabench.thresholds.Calibrated.alarm_levels: []
  esabench.thresholds.Calibrated.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.Calibrated.flags: [scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, test POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.Calibrated.held_out_share: null
  esabench.thresholds.Calibrated.rows_read_ahead: null
  esabench.thresholds.Contamination: [share POSITIONAL_OR_KEYWORD None, unlabelled_share POSITIONAL_OR_KEYWORD 0.001]
  esabench.thresholds.Contamination.alarm_levels: []
  esabench.thresholds.Contamination.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.Contamination.flags: [scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, test POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.Contamination.rows_read_ahead: null
  esabench.thresholds.Dynamic: [min_error POSITIONAL_OR_KEYWORD 0.0, warm_up POSITIONAL_OR_KEYWORD 250]
  esabench.thresholds.Dynamic.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.Dynamic.flags: [scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, test POSITIONAL_OR_KEYWORD <class
      'inspect._empty'>]
  esabench.thresholds.Dynamic.rows_read_ahead: null
  esabench.thresholds.Dynamic.uses_training_scores: null
  esabench.thresholds.Fixed: [level POSITIONAL_OR_KEYWORD <class 'inspect._empty'>]
  esabench.thresholds.Fixed.alarm_levels: []
  esabench.thresholds.Fixed.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.Fixed.flags: [scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, test POSITIONAL_OR_KEYWORD <class
      'inspect._empty'>]
  esabench.thresholds.Fixed.rows_read_ahead: null
  esabench.thresholds.Fixed.uses_training_scores: null
  esabench.thresholds.PeaksOverThreshold: [risk POSITIONAL_OR_KEYWORD 1e-05, quantile POSITIONAL_OR_KEYWORD 0.98]
  esabench.thresholds.PeaksOverThreshold.alarm_levels: []
  esabench.thresholds.PeaksOverThreshold.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.PeaksOverThreshold.flags: [scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, test POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.PeaksOverThreshold.rows_read_ahead: null
  esabench.thresholds.PerChannel: [quantile POSITIONAL_OR_KEYWORD 0.999, margin POSITIONAL_OR_KEYWORD 1.0, given POSITIONAL_OR_KEYWORD
      None]
  esabench.thresholds.PerChannel.alarm_levels: []
  esabench.thresholds.PerChannel.fit: [train POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, training_scores POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.PerChannel.flags: [scores POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, test POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>]
  esabench.thresholds.PerChannel.rows_read_ahead: null
  esabench.thresholds.dynamic_threshold: [errors POSITIONAL_OR_KEYWORD <class 'inspect._empty'>, values POSITIONAL_OR_KEYWORD
      <class 'inspect._empty'>, min_error POSITIONAL_OR_KEYWORD 0.0, warm_up POSITIONAL_OR_KEYWORD 250]
