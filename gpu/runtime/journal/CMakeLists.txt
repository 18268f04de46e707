tile_verify_library(journal SOURCES events.cpp journal.cpp settings.cpp PUBLIC tile_verify_simulator PRIVATE fmt::fmt)

tile_verify_tests(journal SOURCES tests/journal_test.cpp LINK tile_verify_journal)
