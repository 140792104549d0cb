defaults:
  - vae

noise: 0.3
