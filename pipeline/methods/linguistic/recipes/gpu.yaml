# Qwen3-8B with LoRA, sized by arithmetic for one 80 GB card. It has not been run.
# It needs no key. On such a card, give the model `batch_size: 256` in models.yaml.
# Only factuality-rl uses `surrogate` and `ppo`.
format: 1
model: qwen3-8b
policies:
  - lc-sft
  - lc-rl
  - outcome-sft
  - lc-rl-ablation
  - factuality-sft
  - factuality-rl
  - icl
  - summary-icl
  - just-ask
  - direct-summary
questions:
  train: 10000
  reward: 5000
  ppo: 20000
  validation: 500
writing:
  max_tokens: 160
sft:
  epochs: 2
  batch_size: 32
  micro_batch: 16
  learning_rate: 0.0002
  gradient_checkpointing: true
  confidence_weight: 4
surrogate:
  model: FacebookAI/roberta-base
  batch_size: 32
  micro_batch: 32
  learning_rate: 0.00003
start: lc-sft
objective: exact
exact:
  epochs: 2
  batch_size: 32
  micro_batch: 16
  learning_rate: 0.0001
  validate_every: 125
  rehearsed: 500
unnamed_answers: 50
ppo:
  steps: 300
  queries: 32
  rollouts: 4
  micro_batch: 16
  learning_rate: 0.00002
  warmup_steps: 5
  validate_every: 20
