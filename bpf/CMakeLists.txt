find_program(BPF_CLANG NAMES clang-14 clang REQUIRED)

# Ubuntu's /usr/sbin/bpftool is a wrapper, which fails without the tools of the running kernel. Those of any will do.
function(leakwatch_check_bpftool works candidate)
  execute_process(COMMAND ${candidate} version RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${works} FALSE PARENT_SCOPE)
  endif()
endfunction()
file(GLOB kernel_tools /usr/lib/linux-tools/* /usr/lib/linux-tools-*)
find_program(BPFTOOL bpftool HINTS /usr/sbin ${kernel_tools} VALIDATOR leakwatch_check_bpftool REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(architecture x86)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(architecture arm64)
else()
  message(FATAL_ERROR "leakwatch runs on x86_64 and aarch64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

set(LEAKWATCH_BTF /sys/kernel/btf/vmlinux CACHE FILEPATH "BTF of any kernel from 6.1 on, to generate vmlinux.h from")

add_custom_command(OUTPUT vmlinux.h
  COMMAND ${BPFTOOL} btf dump file ${LEAKWATCH_BTF} format c > vmlinux.h.part
  COMMAND ${CMAKE_COMMAND} -E rename vmlinux.h.part vmlinux.h)

# Linking with bpftool drops the DWARF and keeps the BTF. Newer kernels' types need -fms-extensions.
file(GLOB sources CONFIGURE_DEPENDS *.c *.h)
add_custom_command(OUTPUT probes.skel.h
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -D__TARGET_ARCH_${architecture} -O2 -g -Wall -Werror
          -fms-extensions -Wno-microsoft-anon-tag -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -I.
          -c ${CMAKE_CURRENT_SOURCE_DIR}/probes.bpf.c -o probes.full.o
  COMMAND ${BPFTOOL} gen object probes.o probes.full.o
  COMMAND ${BPFTOOL} gen skeleton probes.o name probes_bpf > probes.skel.h.part
  COMMAND ${CMAKE_COMMAND} -E rename probes.skel.h.part probes.skel.h
  DEPENDS vmlinux.h ${sources})

add_library(bpf_probes INTERFACE probes.skel.h)
target_include_directories(bpf_probes INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(bpf_probes SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bpf_probes INTERFACE PkgConfig::libbpf)
