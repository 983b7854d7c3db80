// Vulkan. Its handles, enums and flags are given as they are; no Vulkan header is included.
#pragma once

#include <gpuframe/texture.hpp>

namespace gpuframe::vulkan {

// The extensions to enable on a device, beside the timelineSemaphore feature; or, with `in_queue`, the
// further ones with which kernels run inside the queue.
inline std::vector<const char*> device_extensions(bool in_queue = false) {
    std::vector<const char*> names;
    while (const char* name = gf_vulkan_extension(in_queue, names.size())) names.push_back(name);
    return names;
}

struct [[nodiscard]] QueueDesc : detail::Builder<QueueDesc, gf_vulkan_queue_desc> {
    QueueDesc(void* instance, void* physical_device, void* device, void* queue, uint32_t family) {
        raw.instance = instance, raw.physical_device = physical_device, raw.device = device,
        raw.queue = queue, raw.family = family;
    }

    // Those that the device was made with. The names are yours to keep until the queue is made.
    QueueDesc extensions(const char* const* names, uint32_t count) const {
        return with(&Raw::extensions, names).with(&Raw::extension_count, count);
    }
    QueueDesc timeline_semaphores(bool enabled) const { return with(&Raw::timeline_semaphores, enabled); }
    // The vkGetInstanceProcAddr that the instance came from.
    QueueDesc loader(const void* get_instance_proc_addr) const {
        return with(&Raw::loader, get_instance_proc_addr);
    }
};

// By default a 2D image of one level, layer and sample.
struct [[nodiscard]] ImageDesc : detail::Builder<ImageDesc, gf_vulkan_image_desc> {
    ImageDesc(int32_t format, uint32_t width, uint32_t height, uint32_t usage) {
        raw.format = format, raw.usage = usage, set_size(width, height);
    }

    ImageDesc levels(uint32_t count) const { return with(&Raw::levels, count); }
    ImageDesc layers(uint32_t count) const { return with(&Raw::layers, count); }
    ImageDesc samples(uint32_t count) const { return with(&Raw::samples, count); }
    // A VkImageType.
    ImageDesc image_type(int32_t type) const { return with(&Raw::dimensions, type + 1); }
    ImageDesc flags(uint32_t value) const { return with(&Raw::flags, value); }
};

class Image : public detail::Handle<gf_vulkan_image> {
  public:
    using Handle::Handle;

    // Borrows an optimally tiled VkImage, which outlives its links.
    static Image from_raw(void* image, const ImageDesc& desc) {
        return detail::make<Image>(gf_vulkan_image_from_raw, uint64_t{reinterpret_cast<uintptr_t>(image)},
                                   &desc.raw);
    }
    void* as_raw() const {
        return reinterpret_cast<void*>(detail::get<uint64_t>(gf_vulkan_image_get_raw, handle()));
    }
};

class Buffer : public detail::Handle<gf_vulkan_buffer> {
  public:
    using Handle::Handle;

    // Borrows a VkBuffer, which outlives its links.
    static Buffer from_raw(void* buffer, uint64_t size, uint32_t usage) {
        return detail::make<Buffer>(gf_vulkan_buffer_from_raw, uint64_t{reinterpret_cast<uintptr_t>(buffer)},
                                    size, usage);
    }
    void* as_raw() const {
        return reinterpret_cast<void*>(detail::get<uint64_t>(gf_vulkan_buffer_get_raw, handle()));
    }
};

// Your device and one of its queues: what images are created on and linked through.
class Queue : public detail::Handle<gf_vulkan_queue> {
  public:
    using Handle::Handle;

    explicit Queue(const QueueDesc& desc)
        : Handle(detail::get<gf_vulkan_queue*>(gf_vulkan_queue_new, &desc.raw)) {}

    // Their memory can be shared with CUDA, so their links copy nothing.
    Image create_image(const ImageDesc& desc) const {
        return detail::make<Image>(gf_vulkan_create_image, handle(), &desc.raw);
    }
    Buffer create_buffer(uint64_t size, uint32_t usage) const {
        return detail::make<Buffer>(gf_vulkan_create_buffer, handle(), size, usage);
    }
    // Each hand-over finds the image in `layout`, and leaves it so.
    Texture link(const Image& image, int32_t layout, const LinkOptions& options = {}) const {
        return detail::make<Texture>(gf_vulkan_link, handle(), image.handle(), layout, &options.raw);
    }
    Texture link_buffer(const Buffer& buffer, uint64_t offset, const FrameDesc& pixels,
                        const LinkOptions& options = {}) const {
        return detail::make<Texture>(gf_vulkan_link_buffer, handle(), buffer.handle(), offset, &pixels.raw,
                                     &options.raw);
    }
    // Destroys all that was made through it, so that the device can be destroyed.
    void close() const { detail::check(gf_vulkan_queue_close(handle())); }
};

// A device of our own making, with every extension that we can use. It goes with the last copy of this.
class Headless : public Queue {
  public:
    explicit Headless(const Device& device)
        : Queue(detail::get<gf_vulkan_queue*>(gf_vulkan_headless_new, device.handle())) {}

    // The raw handles and the loader, for your own commands.
    gf_vulkan_queue_desc desc() const {
        return detail::ask<gf_vulkan_queue_desc>(gf_vulkan_headless_get_desc, handle());
    }
};

// The layout that the image is in before the next hand-over, and the one to leave it in.
inline void set_layouts(const Texture& texture, int32_t before, int32_t after) {
    detail::check(gf_vulkan_set_layouts(texture.handle(), before, after));
}

// Memory that was exported as an opaque file descriptor or NT handle, which stays yours to close.
struct [[nodiscard]] Import : detail::Builder<Import, gf_vulkan_import> {
    Import(intptr_t handle, uint64_t size, bool dedicated, const std::array<uint8_t, 16>& device_uuid) {
        raw.handle = handle, raw.size = size, raw.dedicated = dedicated;
        std::copy(device_uuid.begin(), device_uuid.end(), raw.device_uuid);
    }

    Import offset(uint64_t bytes) const { return with(&Raw::offset, bytes); }
    Import timeline(intptr_t semaphore) const {
        return with(&Raw::timeline, semaphore).with(&Raw::has_timeline, true);
    }
    Texture link_image(const ImageDesc& desc, const LinkOptions& options = {}) const {
        return detail::make<Texture>(gf_vulkan_import_image, &raw, &desc.raw, &options.raw);
    }
    Texture link_buffer(const FrameDesc& pixels, const LinkOptions& options = {}) const {
        return detail::make<Texture>(gf_vulkan_import_buffer, &raw, &pixels.raw, &options.raw);
    }
};

// An import's timeline values for its next hand-over. A `signal` of 0 keeps the frame for another.
inline void set_timeline(const Texture& texture, uint64_t wait, uint64_t signal) {
    detail::check(gf_vulkan_set_timeline(texture.handle(), wait, signal));
}

// Links as a Function's arguments: an image arrives as a cudaSurfaceObject_t, and a buffer as a pointer.
inline Arg read(const Texture& link) {
    return detail::Access::construct<Arg>(gf_arg_kind{GF_ARG_LINK}, link);
}
inline Arg edit(const Texture& link) {
    return detail::Access::construct<Arg>(gf_arg_kind{GF_ARG_LINK_MUT}, link);
}

// A compiled CUDA kernel that runs inside the queue where it can, and else in a hand-over.
class Function : public detail::Handle<gf_vulkan_function> {
  public:
    // `code` is PTX, a cubin or a fatbin.
    Function(const Queue& queue, const std::string& code, const std::string& entry)
        : Handle(detail::get<gf_vulkan_function*>(gf_vulkan_function_new, queue.handle(), code.data(),
                                                  code.size(), entry.c_str())) {}

    Dispatch launch(const Grid& grid, const std::vector<Arg>& args) const {
        return detail::Access::construct<Dispatch>(detail::ask<gf_dispatch>(
            gf_vulkan_function_launch, handle(), &grid.raw, detail::Access::raw(args).data(), args.size()));
    }
    // Records it into a VkCommandBuffer of yours, outside any render pass.
    void record(void* command_buffer, const Grid& grid, const std::vector<Arg>& args) const {
        detail::check(gf_vulkan_function_record(handle(), command_buffer, &grid.raw,
                                                detail::Access::raw(args).data(), args.size()));
    }
};

}  // namespace gpuframe::vulkan
