lintel_library(lintel_access
  SOURCES audit_log.cc confinement.cc refused_tokens.cc tokens.cc
  DEPS lintel_site)
