# snakemake results/figures/conditions.html -j 8 --configfile examples/follow_up.yaml
# Three auxiliary tasks, each frozen, fine-tuned, and trained jointly with the main task.
studies: [auxiliary]
environments: [empty]
policies: []
conditions:
  reward_frozen: &reward {policy: random, cumulant: reward, gvf_discounts: [0]}
  reward_fine_tuned: {<<: *reward, transfer: fine_tune}
  reward_joint: {<<: *reward, transfer: joint}
  pixels_frozen: &pixels {policy: greedy, cumulant: difference}
  pixels_fine_tuned: {<<: *pixels, transfer: fine_tune}
  pixels_joint: {<<: *pixels, transfer: joint}
  decoder_frozen: &decoder {objective: examples/reconstruct.py}
  decoder_fine_tuned: {<<: *decoder, transfer: fine_tune}
  decoder_joint: {<<: *decoder, transfer: joint}

# Small, and without tuning, so that it takes minutes. Delete the rest for the full protocol.
seeds: 4
pretrain_step_sizes: [1.25e-4]
step_sizes: [2.5e-4]
tasks:
  empty: {episodes: 150, pretrain_steps: 4000}
