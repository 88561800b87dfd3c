# Also tests core/access, core/door and core/people, which need the same fixture.
lintel_test(site_test
  SOURCES approach_test.cc chunked_map_test.cc door_hours_test.cc engine_test.cc
          guarded_clock_test.cc import_model_test.cc increments_test.cc io_fault_test.cc
          pauses_test.cc records_test.cc refused_tokens_test.cc replay_test.cc
  DEPS lintel_door lintel_people)
target_compile_definitions(site_test PRIVATE LINTEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
