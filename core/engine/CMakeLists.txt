lintel_library(lintel_engine
  SOURCES approach.cc audit_log.cc data_folder.cc door.cc engine.cc galleries.cc generic.cc memory.cc
          pauses.cc people.cc records.cc refusals.cc state.cc tokens.cc validation.cc
  DEPS lintel_model lintel_narrow_lra lintel_quad_tree lintel_reader lintel_store lintel_wide_lra)
