# Also what ThreadSanitizer runs, so it starts no gRPC.
lintel_test(threads_test
  SOURCES call_races_test.cc certificates_test.cc concurrency_test.cc fair_queue_test.cc
          paging_test.cc rate_limiter_test.cc refused_frames_test.cc wire_test.cc
          worker_pool_test.cc
  DEPS lintel_api lintel_certificates)
