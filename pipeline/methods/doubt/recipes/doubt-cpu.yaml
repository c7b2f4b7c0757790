# Rewarding Doubt on a small model, by both objectives and against every baseline.
format: 1
method: doubt
model: smollm2-135m
policies:
  - doubt
  - verbalised
  - probe
  - sequence-probability
  - doubt-ablation
  - p-true
  - self-consistency
  - top-k
  - chain-of-thought
questions:
  train: 2900
  validation: 300
  test: 600
  probe: 1000
test_for: {p-true: 200, self-consistency: 200, top-k: 100, chain-of-thought: 100}
answering:
  max_tokens: 10
adapter:
  lora_layers: 14
exact:
  epochs: 2
  validate_every: 91
ppo:
  steps: 180
  warmup_steps: 4
  validate_every: 45
