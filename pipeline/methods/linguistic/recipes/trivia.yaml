# How `trivia-lc-rl` and its baseline `trivia-icl` were made, from TriviaQA's development set.
format: 1
model: smollm2-1.7b
policies: [lc-rl, icl]
questions:
  train: 110
  ppo: 1200
  validation: 128
  test: 300
writing:
  prose: true
  max_tokens: 100
sft:
  batch_size: 3
  lora_rank: 8
  lora_alpha: 16
  lora_layers: 8
objective: exact
exact:
  epochs: 2
  batch_size: 8
  micro_batch: 8
  soft_targets: 0.7
  rehearsed: 32
  validate_every: 154
reader: local
grader: local
