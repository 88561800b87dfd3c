lintel_test(store_test
  SOURCES audit_test.cc backup_test.cc key_ring_test.cc transaction_test.cc
  DEPS lintel_store)
