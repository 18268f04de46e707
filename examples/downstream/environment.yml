# All that tile-verify and this example need, but a compiler and the CUDA Toolkit, from conda-forge.
name: tile-verify-downstream
channels:
  - conda-forge
dependencies:
  - catch2>=3
  - cli11
  - cmake
  - eigen>=5
  - fmt
  - gtest
  - libboost-devel
  - libhwy
  - ninja
  - nlohmann_json
  - xxhash
