# The whole method on a small model, with no GPU and no key.
format: 1
model: smollm2-135m
policies: [lc-sft, lc-rl, outcome-sft, lc-rl-ablation, factuality-sft, factuality-rl, icl]
questions:
  train: 900
  reward: 200
  ppo: 2900
  validation: 200
  test: 600
writing:
  max_tokens: 64
sft:
  lora_layers: 14
  confidence_weight: 4
sft_for:
  factuality-sft: {questions: 200}
recalibration: 300
surrogate:
  epochs: 2
objective: exact
exact:
  epochs: 2
  batch_size: 8
  micro_batch: 8
  validate_every: 185
unnamed_answers: 50
ppo:
  steps: 12
  queries: 8
  rollouts: 4
  micro_batch: 16
  validate_every: 6
