lintel_library(lintel_access
  SOURCES audit_log.cc audit_summary.cc confinement.cc door_hours.cc doors.cc refused_tokens.cc
          tokens.cc
  DEPS lintel_site)
