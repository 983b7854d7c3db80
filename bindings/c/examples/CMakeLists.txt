# A project as yours would be: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where gpuframe is installed>
cmake_minimum_required(VERSION 3.21)
project(gpuframe_examples LANGUAGES C CXX)

find_package(gpuframe REQUIRED)
find_package(OpenCV QUIET COMPONENTS core)
find_package(Torch QUIET)

function(example source)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE gpuframe::gpuframe ${ARGN})
    if(WIN32)
        # Windows looks for a DLL beside the program.
        add_custom_command(TARGET ${name} POST_BUILD VERBATIM
            COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:gpuframe::gpuframe> $<TARGET_FILE_DIR:${name}>)
    endif()
endfunction()

if(WIN32)
    example(d3d11_edit_back_buffer.cpp)
    example(d3d9_surface_to_cuda.c d3d9)
    if(TARGET opencv_core)
        example(d3d11_to_gpumat.cpp opencv_core)
    endif()
else()
    example(eight_cameras.cpp)
    if(Torch_FOUND)
        example(gl_edit_with_libtorch.cpp ${TORCH_LIBRARIES})
    endif()
endif()
