_target_: hydra_plugins.pipeline_sweeper.PipelineSweeper
params: null
