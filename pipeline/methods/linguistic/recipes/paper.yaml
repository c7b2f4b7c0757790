# The settings of Band et al. (2024), with every weight tuned. It has not been run, and needs FSDP
# over about eight 80 GB cards. Llama 2 is gated: accept its licence on Hugging Face first.
# The paper's summariser, teacher, reader and grader were Claude 2.0. Name a capable model from
# models.yaml in place of each `offline`.
format: 1
model: llama2-7b
policies: [lc-sft, lc-rl, factuality-sft, factuality-rl, icl, summary-icl, just-ask, direct-summary]
seed: 42
questions:
  train: 10000
  reward: 20000
  ppo: 40000
  validation: 1000
sampling:
  samples: 8
  temperature: 0.7
  summariser: offline
writing:
  temperature: 0.3
  max_tokens: 300
  opening: false
sft:
  epochs: 3
  batch_size: 32
  micro_batch: 4
  learning_rate: 0.000005
  warmup: 0.03
  lora_rank: null
  gradient_checkpointing: true
sft_for:
  factuality-sft: {learning_rate: 0.0000008}
surrogate:
  model: FacebookAI/roberta-large
  teacher: offline
  epochs: 5
  batch_size: 256
  learning_rate: 0.000005
  warmup: 0.1
start: lc-sft
unnamed_answers: 0
ppo:
  steps: 1500
  queries: 512
  rollouts: 1
  micro_batch: 4
  temperature: 0.7
  learning_rate: 0.00001
  critic_learning_rate: null
  warmup_steps: 5
  kl_weight: 0.1
  entropy_weight: 0
  validate_every: 20
  choose_from: 800
reader: offline
grader: offline
