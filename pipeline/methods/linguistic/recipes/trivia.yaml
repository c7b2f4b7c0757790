# Made the built-in `trivia-lc-rl` from TriviaQA's development set. Its `icl` is `trivia-icl`.
format: 1
model: smollm2-1.7b
policies: [lc-rl, icl]
questions:
  train: 176
  ppo: 900
  validation: 160
  test: 400
writing:
  prose: true
  noted: true
  min_tokens: 60
  max_tokens: 100
sft:
  batch_size: 2
  lora_rank: 8
  lora_alpha: 16
  lora_layers: 8
objective: exact
exact:
  batch_size: 4
  learning_rate: 0.0005
  first_entropy_weight: 0.05
  last_entropy_weight: 0.01
  soft_targets: 0.85
  rehearsed: 60
  validate_every: 1000
reader: local
grader: local
