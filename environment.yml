# R, and a Python that can embed it, for `make test-r`.
name: rdens-r
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - r-base>=4.2
  - r-reticulate>=1.41
  - r-testthat
  - r-bit64
  - r-dplyr
  - r-ggplot2
  - r-jsonlite
  - r-mass
  - r-survival
  - rpy2>=3.6
