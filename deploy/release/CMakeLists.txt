# The libraries of which Debian has no static archive that will do, from its source packages in
# LEAKWATCH_LIBRARY_SOURCES. They take the names that the ordinary build's libraries have.
set(sources ${LEAKWATCH_LIBRARY_SOURCES})
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-w;-ffunction-sections;-fdata-sections")
if(LEAKWATCH_QUICK)
  add_compile_options(-O0)
endif()
find_package(ZLIB REQUIRED)

# The definitions are those of Debian's builds, so both programs compile the same headers.
add_library(fmt STATIC ${sources}/fmtlib/src/format.cc ${sources}/fmtlib/src/os.cc)
target_compile_definitions(fmt PUBLIC FMT_SHARED)
add_library(fmt::fmt ALIAS fmt)

file(GLOB spdlog_files ${sources}/spdlog/src/*.cpp)
add_library(spdlog STATIC ${spdlog_files})
target_compile_definitions(spdlog PUBLIC SPDLOG_SHARED_LIB SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL)
target_link_libraries(spdlog PUBLIC Threads::Threads fmt)
add_library(spdlog::spdlog ALIAS spdlog)

file(GLOB_RECURSE prometheus_files ${sources}/prometheus-cpp/core/src/*.cc ${sources}/prometheus-cpp/pull/src/*.cc)
add_library(prometheus STATIC
  ${prometheus_files} ${sources}/civetweb/src/civetweb.c ${sources}/civetweb/src/CivetServer.cpp)
target_include_directories(prometheus PRIVATE ${sources}/civetweb/include)
target_compile_definitions(prometheus PRIVATE
  HAVE_ZLIB NDEBUG NO_CACHING NO_CGI NO_FILES NO_SSL USE_IPV6 SOCKET_TIMEOUT_QUANTUM=200)
target_link_libraries(prometheus PRIVATE ZLIB::ZLIB Threads::Threads)
add_library(PkgConfig::prometheus-cpp-pull ALIAS prometheus)

# Debian's libcurl.a needs Kerberos, which has no archive. This one speaks only HTTP and HTTPS, and leaves it
# to OpenSSL to find the certificates: see host_lookups.cc.
set(CMAKE_UNITY_BUILD OFF)
foreach(option HTTP_ONLY CURL_USE_OPENSSL CURL_CA_FALLBACK CURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG)
  set(${option} ON CACHE BOOL "")
endforeach()
foreach(option BUILD_CURL_EXE BUILD_SHARED_LIBS BUILD_TESTING CURL_ENABLE_EXPORT_TARGET CURL_USE_LIBPSL
               CURL_USE_LIBSSH2 PICKY_COMPILER USE_LIBIDN2)
  set(${option} OFF CACHE BOOL "")
endforeach()
set(CURL_CA_BUNDLE none CACHE STRING "")
set(CURL_CA_PATH none CACHE STRING "")
add_subdirectory(${sources}/curl curl EXCLUDE_FROM_ALL)
add_library(curl_archive INTERFACE)
target_link_libraries(curl_archive INTERFACE $<LINK_ONLY:libcurl>)
add_library(PkgConfig::libcurl ALIAS curl_archive)
