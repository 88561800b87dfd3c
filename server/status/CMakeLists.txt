# Shared by the server and lintel-door.
lintel_library(lintel_status_port
  SOURCES status_port.cc
  DEPS lintel_certificates lintel_net prometheus-cpp::core PkgConfig::Libevent)
