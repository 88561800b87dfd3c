# Knows no protocol.
lintel_library(lintel_net
  SOURCES acceptor.cc address.cc connections.cc sockets.cc
  DEPS lintel_base Threads::Threads)
