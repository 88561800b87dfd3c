find_package(ICU REQUIRED COMPONENTS uc)

lintel_library(lintel_people
  SOURCES enrolment.cc erasure.cc galleries.cc generic.cc import.cc import_merge.cc import_plan.cc people.cc
          person_store.cc replay.cc search.cc upgrade.cc
  DEPS lintel_access ICU::uc)
