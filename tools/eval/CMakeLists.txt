# The report's page, with Chart.js inside it, is compiled in, so the program needs no other file.
find_file(LINTEL_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, from Debian's libjs-chart.js")
file(READ "${LINTEL_CHART_JS}" CHART_JS)
file(READ report.js REPORT_JS)
file(READ report.html page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.html report.js)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"lintel_page(${page})lintel_page\"" @ONLY)

lintel_program(lintel-eval
  SOURCES appearance.cc calibrate/calibrate.cc calibrate/cameras.cc calibrate/cells.cc calibrate/fit.cc
          calibrate/samples.cc closed_set.cc corpus.cc curves.cc door.cc
          increments.cc main.cc methods.cc photo_list.cc pictures.cc progress.cc protocols.cc
          regression.cc report.cc site_trial.cc splits.cc verdict.cc
  DEPS lintel_classic_features lintel_narrow_lra lintel_quad_tree lintel_reader CLI11::CLI11
       nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(lintel-eval PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(lintel-eval PRIVATE LINTEL_VERSION="${PROJECT_VERSION}")
# The heavy arithmetic is in core/, and -O3 here would only double the time to compile.
target_compile_options(lintel-eval PRIVATE -O1)
