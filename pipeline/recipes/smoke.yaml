# Runs every stage on a handful of questions. It checks an installation; its policy is of no use.
format: 1
model: smollm2-135m
policies: [icl, lc-sft]
questions:
  train: 8
  test: 4
sampling:
  samples: 4
writing:
  max_tokens: 40
sft:
  batch_size: 2
  learning_rate: 0.002
  lora_rank: 4
  lora_alpha: 8
