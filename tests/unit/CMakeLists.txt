find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# The tests' own code runs for moments, and would take minutes to optimise.
add_compile_options(-O0)

add_library(test_support STATIC support/main.cc)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/deploy/include)
target_link_libraries(test_support PUBLIC doctest::doctest rapidcheck)
target_compile_definitions(test_support PUBLIC LEAKWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The tests in a folder that is named after a layer make one program, test_LAYER.
add_custom_target(unit_tests)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(layer ${folders})
  if(TARGET ${layer})
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cc)
    add_executable(test_${layer} ${sources})
    target_link_libraries(test_${layer} PRIVATE ${layer} test_support)
    leakwatch_use_library_headers(test_${layer})
    add_dependencies(unit_tests test_${layer})
    add_test(NAME ${layer} COMMAND test_${layer})
  endif()
endforeach()
