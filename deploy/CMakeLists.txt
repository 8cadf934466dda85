include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})

if(LEAKWATCH_LIBRARY_SOURCES)
  target_sources(leakwatch PRIVATE release/host_lookups.cc)
  target_link_options(leakwatch PRIVATE -fuse-ld=lld -static-pie
                      LINKER:--gc-sections,--strip-all,--wrap=X509_get_default_cert_file)
  install(FILES ${PROJECT_BINARY_DIR}/NOTICES DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()

add_custom_command(OUTPUT leakwatch.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/generate leakwatch.1 ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:leakwatch>
  DEPENDS leakwatch manual/generate manual/leakwatch.1.in)
add_custom_target(manual ALL DEPENDS leakwatch.1)

install(TARGETS leakwatch)
install(FILES include/leakwatch.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/leakwatch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/leakwatch.bash DESTINATION ${share}/bash-completion/completions RENAME leakwatch)
install(FILES completions/leakwatch.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES completions/leakwatch.zsh DESTINATION ${share}/zsh/site-functions RENAME _leakwatch)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME leakwatch.conf)
install(FILES leakwatch.yaml prometheus/rules.yaml grafana/dashboard.json DESTINATION ${share}/leakwatch)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ci sql DESTINATION ${share}/leakwatch USE_SOURCE_PERMISSIONS)

# The unit names the program by its full path, which `cmake --install --prefix` decides late.
install(CODE "
  set(program \${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/leakwatch)
  set(unit \$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/systemd/system/leakwatch.service)
  message(STATUS \"Installing: \${unit}\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/leakwatch.service.in\" \"\${unit}\" @ONLY)")
