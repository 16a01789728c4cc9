include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(ptxdma_runtime PROPERTIES EXPORT_NAME runtime)
set_target_properties(ptxdma_library PROPERTIES EXPORT_NAME generator)
install(TARGETS ptxdma ptxdma_runtime ptxdma_library ptxdma_generator ptxdma_contract ptxdma_dependencies
  EXPORT ptxdma-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtime/include/ generator/include/ TYPE INCLUDE)
# Laid out as in the repository, so that the manual's links and the examples' paths hold.
install(DIRECTORY docs specs DESTINATION ${CMAKE_INSTALL_DATADIR}/ptxdma)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/ptxdma)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ptxdma)
configure_file(cmake/ptxdma-config.cmake.in package/ptxdma-config.cmake @ONLY)
write_basic_package_version_file(package/ptxdma-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT ptxdma-targets NAMESPACE ptxdma:: DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/ptxdma_generate.cmake cmake/ptxdma_depfile.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
