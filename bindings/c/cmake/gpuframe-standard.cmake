# Asks for C++17 only of projects that have C++, since CMake refuses the feature to the others.
get_property(gpuframe_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if("CXX" IN_LIST gpuframe_languages)
    set_property(TARGET gpuframe::gpuframe PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()
unset(gpuframe_languages)
