sampler: null
