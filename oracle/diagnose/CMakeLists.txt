tile_verify_library(diagnose
  SOURCES cause.cpp diagnose.cpp explain.cpp words.cpp
    accesses/accesses.cpp accesses/strays.cpp accesses/wrapped_stores.cpp
    facts/compare_reads.cpp facts/difference.cpp facts/places.cpp facts/read_facts.cpp facts/source_lines.cpp
    facts/traced_run.cpp
    hypotheses/addresses.cpp hypotheses/arithmetic.cpp hypotheses/codes.cpp hypotheses/fields.cpp
    hypotheses/hypothesis.cpp hypotheses/masks.cpp hypotheses/overhang.cpp hypotheses/pages.cpp hypotheses/sides.cpp
    hypotheses/source.cpp hypotheses/stores.cpp
    values/chance.cpp values/evidence.cpp values/misread.cpp values/pattern.cpp values/reruns.cpp
    values/trial.cpp values/values.cpp
    walk/miswalk.cpp walk/walk.cpp walk/walk_causes.cpp
  PUBLIC tile_verify_expect tile_verify_workload
  PRIVATE fmt::fmt)
set_target_properties(tile_verify_diagnose PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14)

tile_verify_tests(diagnose SOURCES tests/run_test.cpp tests/values_test.cpp
  LINK tile_verify_diagnose tile_verify_files tile_verify_generator)
if(TILE_VERIFY_TESTS)
  set_target_properties(diagnose_tests PROPERTIES UNITY_BUILD ON)
endif()
