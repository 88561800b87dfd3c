lintel_test(engine_test
  SOURCES approach_test.cc chunked_map_test.cc engine_test.cc increments_test.cc io_fault_test.cc
          pauses_test.cc records_test.cc
  DEPS lintel_engine)
