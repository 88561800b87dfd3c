lintel_library(lintel_door
  SOURCES approach.cc door.cc pauses.cc refusals.cc sent_frame.cc track.cc
  DEPS lintel_access)
