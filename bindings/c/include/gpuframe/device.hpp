// Errors, handles, devices and streams.
#pragma once

#include <gpuframe.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <exception>
#include <gpuframe/enums.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace gpuframe {

// A failure: the operation, the value and the fix, with a stable code such as GF_TIMEOUT.
class Error : public std::runtime_error {
  public:
    Error(gf_status code, const std::string& message) : std::runtime_error(message), code_(code) {}
    gf_status code() const noexcept { return code_; }

  private:
    gf_status code_;
};

namespace detail {

inline void check(gf_status status) {
    if (status != GF_OK) throw Error(status, gf_last_error());
}

template <class T> T sized() {
    T value{};
    value.struct_size = sizeof value;
    return value;
}

// Calls a function whose last parameter is its result.
template <class T, class F, class... A> T get(F function, A... args) {
    T value{};
    check(function(args..., &value));
    return value;
}

// The same, for a struct that carries its size.
template <class T, class F, class... A> T ask(F function, A... args) {
    T value = sized<T>();
    check(function(args..., &value));
    return value;
}

template <class E> uint32_t number(E value) { return static_cast<uint32_t>(value); }

// Saturates, so that `hours::max()` is for ever.
template <class R, class P> uint64_t nanoseconds(std::chrono::duration<R, P> time) {
    double count = std::chrono::duration<double, std::nano>(time).count();
    return count >= 1.8e19 ? GF_FOREVER : count > 0 ? static_cast<uint64_t>(count) : 0;
}

// Shares a C handle. An empty one makes every call throw.
template <class T> class Handle {
  public:
    using Raw = T;

    Handle() = default;
    // Takes over a handle of the C API. `keep` is let go after it.
    explicit Handle(T* raw, std::shared_ptr<const void> keep = nullptr)
        : raw_(raw, [keep = std::move(keep)](T* it) mutable { gf_release(it), keep.reset(); }) {}

    // For the C API. It stays ours.
    T* handle() const noexcept { return raw_.get(); }
    explicit operator bool() const noexcept { return raw_ != nullptr; }

  private:
    std::shared_ptr<T> raw_;
};

template <class T, class F, class... A> T make(F function, A... args) {
    return T(get<typename T::Raw*>(function, args...));
}

template <class To, class From> To bytes_as(const From& from) {
    static_assert(sizeof(To) == sizeof(From), "the kernel's parameter is of another size");
    To to;
    std::memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
}

// The one friend through which our classes reach each other's plumbing.
struct Access {
    template <class T, class... A> static T construct(const A&... args) { return T(args...); }
    template <class T> static gf_memory lend(const T& memory) { return memory.lend(); }
    template <class T> static std::vector<gf_arg> raw(const std::vector<T>& args) { return T::raw(args); }
    template <class T, class Work> static auto finish(T& loan, Work work) { return loan.finish(work); }
    template <class T> static const void* handle(const T& picture) { return picture.handle(); }
    template <class T> static const gf_tensor_spec* spec(const T& picture) { return picture.spec(); }
};

template <class Items> auto handles(const Items& items) {
    std::vector<decltype(items.begin()->handle())> all;
    for (const auto& item : items) all.push_back(item.handle());
    return all;
}

// Carries an exception across the C API, from a callback to its caller.
template <class Work> struct Callback {
    Work& work;
    std::exception_ptr failure = nullptr;

    template <class... A> static gf_status run(void* user, A... args) noexcept {
        auto& self = *static_cast<Callback*>(user);
        try {
            self.work(args...);
            return GF_OK;
        } catch (...) {
            self.failure = std::current_exception();
            return GF_DRIVER;
        }
    }

    void check(gf_status status) const {
        if (failure) std::rethrow_exception(failure);
        detail::check(status);
    }
};

}  // namespace detail

class Stream;

// A CUDA GPU, used through its primary context, or the CPU.
class Device {
  public:
    using Raw = gf_device;

    explicit Device(gf_device* raw) : raw_(raw) {}
    // There on every machine, with a GPU's results to within one 8-bit step.
    static Device cpu() { return detail::make<Device>(gf_device_cpu); }
    static Device cuda(uint32_t ordinal = 0) { return detail::make<Device>(gf_device_cuda, ordinal); }
    // "cpu", "cuda" or "cuda:N".
    static Device open(const std::string& name) { return detail::make<Device>(gf_device_open, name.c_str()); }
    // 0 where there is no driver; `cuda()` then says why.
    static size_t cuda_count() {
        size_t count = 0;
        gf_device_cuda_count(&count);
        return count;
    }

    bool is_cuda() const { return ordinal() >= 0; }
    // -1 for the CPU.
    int ordinal() const { return info().ordinal; }
    std::string name() const { return info().name; }
    std::array<uint8_t, 16> uuid() const {
        std::array<uint8_t, 16> uuid{};
        gf_device_info own = info();
        std::copy_n(own.uuid, uuid.size(), uuid.begin());
        return uuid;
    }
    // Where work runs unless another is given.
    Stream stream() const;
    gf_stats stats() const { return detail::ask<gf_stats>(gf_device_get_stats, raw_); }
    // Frees what dropped images and tensors left in the pools.
    void trim() const { detail::check(gf_device_trim(raw_)); }

    gf_device* handle() const noexcept { return raw_; }
    bool operator==(const Device& other) const noexcept { return raw_ == other.raw_; }
    bool operator!=(const Device& other) const noexcept { return raw_ != other.raw_; }

  private:
    gf_device_info info() const { return detail::ask<gf_device_info>(gf_device_get_info, raw_); }

    gf_device* raw_;
};

// An ordered queue of work. As an export's consumer, an empty one is CUDA's legacy default stream.
class Stream : public detail::Handle<gf_stream> {
  public:
    using Handle::Handle;

    // A new stream, which does not synchronise with the legacy one.
    explicit Stream(const Device& device) : Handle(detail::get<gf_stream*>(gf_stream_new, device.handle())) {}
    // Borrows a cudaStream_t, which outlives this and the textures, views and exports that are given it.
    static Stream from_raw(const Device& device, void* stream) {
        return detail::make<Stream>(gf_stream_from_raw, device.handle(), stream);
    }

    // The cudaStream_t; null on the CPU.
    void* as_raw() const {
        void* raw = nullptr;
        detail::check(gf_stream_get_raw(handle(), &raw, nullptr));
        return raw;
    }
    Device device() const { return detail::make<Device>(gf_stream_get_raw, handle(), nullptr); }
    void synchronize() const { detail::check(gf_stream_synchronize(handle())); }
};

inline Stream Device::stream() const { return Stream(info().stream); }

}  // namespace gpuframe
