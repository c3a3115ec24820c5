# conda env create -f environment.yml, from the top of the checkout.
name: gvflab
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - make
  - pip
  # conda-forge lacks Snakemake and MiniGrid. Taking the libraries from the same lock as `make`
  # does also gives the same bits.
  - pip:
      - --constraint requirements.lock
      - --editable .[dev]
