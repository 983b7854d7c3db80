# Asks for C++17 only of projects that have C++, since CMake refuses the feature to the others.
if(CMAKE_CXX_COMPILER_LOADED)
    set_property(TARGET gpuframe::gpuframe PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()
