lintel_library(lintel_door
  SOURCES approach.cc door.cc pauses.cc refusals.cc
  DEPS lintel_access)
