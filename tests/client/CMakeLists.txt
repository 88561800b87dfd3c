lintel_test(client_test
  SOURCES client_test.cc dates_test.cc roster_test.cc text_test.cc
  DEPS lintel_cli)
lintel_test(door_logic_test SOURCES door_logic_test.cc DEPS lintel_capture_clock lintel_door_logic)
