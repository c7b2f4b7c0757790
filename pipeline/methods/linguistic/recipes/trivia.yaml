# Hedged prose from TriviaQA's development set. Its `icl` is the built-in `trivia-icl`.
format: 1
model: smollm2-1.7b
policies: [lc-rl, icl]
questions:
  train: 110
  ppo: 440
  validation: 128
  test: 150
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
  noted: true
  batch_size: 4
  first_entropy_weight: 0.1
  soft_targets: 0.7
  rehearsed: 16
  validate_every: 200
reader: local
grader: local
