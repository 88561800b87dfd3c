# Stops the packaging unless the folder `models` has, whole, every model in the folder `manifests`.

function(require_file name sha256)
  if(EXISTS "${models}/${name}")
    file(SHA256 "${models}/${name}" found)
  endif()
  if(NOT found OR (sha256 AND NOT found STREQUAL sha256))
    message(FATAL_ERROR "A package needs the models, but ${models}/${name} is missing or wrong. "
      "Run `make package` online, or with LINTEL_ASSETS naming a folder that has the makers' files in "
      "models/. For a container image that folder is assets/ in the checkout.")
  endif()
endfunction()

# A manifest and a receipt both list their files in this way.
function(require_listed_files json)
  string(JSON count LENGTH "${json}" files)
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON name GET "${json}" files ${index} name)
    string(JSON sha256 GET "${json}" files ${index} sha256)
    require_file("${name}" ${sha256})
  endforeach()
endfunction()

function(require_model manifest)
  cmake_path(GET manifest STEM LAST_ONLY model)
  file(SHA256 "${manifest}" sha256)
  require_file("${model}.json" ${sha256})
  file(READ "${manifest}" json)
  string(JSON converter ERROR_VARIABLE unconverted GET "${json}" convert)
  if(converter)
    require_file("${model}.receipt" "")
    file(READ "${models}/${model}.receipt" json)
  endif()
  require_listed_files("${json}")
endfunction()

file(GLOB manifest_files "${manifests}/*.json")
foreach(manifest IN LISTS manifest_files)
  require_model("${manifest}")
endforeach()
