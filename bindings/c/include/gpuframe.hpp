// gpuframe for C++17: graphics textures into CUDA images and tensors, and back.
//
//     auto texture = gpuframe::d3d11::link(back_buffer);
//     auto input = texture.to_tensor(gpuframe::TensorSpec::letterbox(640, 640).f16());
//     texture.edit(gpuframe::ops::otsu);
//
// Failures throw gpuframe::Error. Copies of an object name the same object, which goes with the last.
// gpuframe.h says more of each call. See also <gpuframe/opencv.hpp> and <gpuframe/torch.hpp>.
//
// Later releases may add values to enums and fields to results, such as Route, SourceInfo and Dispatch: read
// fields by name, not by structured bindings. Nothing in gpuframe::detail is for you to name.
#pragma once

#include <gpuframe/convert.hpp>
#include <gpuframe/egl.hpp>
#include <gpuframe/frame.hpp>
#include <gpuframe/kernel.hpp>
#include <gpuframe/log.hpp>
#include <gpuframe/source.hpp>
#include <gpuframe/texture.hpp>
#include <gpuframe/vulkan.hpp>
#include <gpuframe/window.hpp>
