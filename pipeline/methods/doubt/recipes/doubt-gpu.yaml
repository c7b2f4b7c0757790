# Rewarding Doubt on an 8B model, for one 80 GB card. It has never been run.
format: 1
method: doubt
model: qwen3-8b
policies:
  [doubt, doubt-ablation, verbalised, chain-of-thought, top-k, sequence-probability, self-consistency, p-true, probe]
questions: {train: 40000, validation: 1000, test: 10000, probe: 10000}
answering: {opening: false, temperature: 0.6, max_tokens: 32}
exact:
  batch_size: 32
  learning_rate: 0.0001
  validate_every: 125
ppo:
  steps: 1250
  queries: 32
  epochs: 4
  micro_batch: 128
  learning_rate: 0.00001
  warmup_steps: 20
  kl_weight: 0.005
  validate_every: 125
baselines: {max_tokens: 256}
